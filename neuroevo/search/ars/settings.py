"""The settings of Augmented Random Search."""

from pydantic import Field

from neuroevo.search.strategy import StrictSettings


class ArsSettings(StrictSettings):
    """The settings under `ars.`."""

    sigma: float = Field(
        default=0.03,
        gt=0,
        le=100,
        description="The first and least standard deviation of perturbations",
    )
    starts_wide: bool = Field(
        default=False,
        description="Use the wide perturbations of later attempts at once, as `auto` does",
    )
    step: float = Field(
        default=0.65, gt=0, le=100, description="The step size, as a share of that deviation"
    )
    top: float = Field(
        default=0.5, gt=0, le=1, description="The share of the directions that a step follows"
    )
    survival_discount: float = Field(
        default=0.99,
        ge=0,
        lt=1,
        description="The share of a reward for merely surviving that ranking ignores",
    )
    most_episodes: int = Field(
        default=100,
        ge=1,
        le=100_000,
        description="The most episodes that a candidate plays where returns are noisy, unless "
        "you set `episodes`",
    )
    patience: int = Field(
        default=10,
        ge=0,
        description="Start afresh if at least so many generations gain nothing; 0: never",
    )
    growth: int = Field(
        default=16,
        ge=0,
        le=4096,
        description="Hidden units beyond one for each output, once a linear policy has stalled, "
        "unless you set `es.hidden`",
    )
