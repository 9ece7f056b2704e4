"""NEAT's settings. All of them may change when a run is resumed."""

from typing import Literal

from pydantic import Field

from neuroevo.search.strategy import StrictSettings


class NeatSettings(StrictSettings):
    target_species: int = Field(
        default=10,
        ge=1,
        le=1000,
        description="The number of species toward which the threshold adapts",
    )
    threshold: float = Field(
        default=1.0, gt=0, description="The compatibility distance that parts species, at the start"
    )
    weight_distance: float = Field(
        default=0.3, ge=0, description="How much differences of weights count in that distance"
    )
    survival: float = Field(
        default=0.2, gt=0, le=1, description="The share of a species that may breed"
    )
    sharing: Literal["rank", "fitness"] = Field(
        default="rank", description="A species earns children by its members' mean of this"
    )
    species_cull: float = Field(
        default=0.1,
        ge=0,
        lt=1,
        description="The share of species, the worst, that is dropped each generation",
    )
    stale_generations: int = Field(
        default=15,
        ge=1,
        le=10**9,
        description="A species that gains nothing for so many generations is dropped",
    )
    restart_generations: int = Field(
        default=50,
        ge=0,
        description="Start afresh if exact fitness stalls for so many generations; 0: never",
    )
    crossover: float = Field(
        default=0.3, ge=0, le=1, description="The share of children with two parents"
    )
    interspecies: float = Field(
        default=0.05, ge=0, le=1, description="The share of such matings that are across species"
    )
    add_link: float = Field(
        default=1.0, ge=0, le=100, description="Links added to a child, on average"
    )
    add_node: float = Field(
        default=0.2, ge=0, le=100, description="Nodes added to a child, on average"
    )
    remove_link: float = Field(
        default=0.3, ge=0, le=100, description="Links removed from a child, on average"
    )
    recurrent: float = Field(
        default=0.6, ge=0, le=1, description="Chance that a new link may close a cycle"
    )
    weight_rate: float = Field(
        default=0.8, ge=0, le=1, description="Chance that a child's weights change"
    )
    weight_power: float = Field(
        default=1.5, ge=0, le=100, description="The typical size of a change to a weight"
    )
    explore: float = Field(
        default=0.75,
        ge=0,
        le=0.9,
        description="The share of children that are bred from the frontier",
    )
    reflex: float = Field(
        default=0.95,
        ge=0,
        le=1,
        description="The share of the frontier's children that get a reflex",
    )
