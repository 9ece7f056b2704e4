"""Names an environment, in a form that can be stored and sent to workers."""

import re
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from neuroevo.search.strategy import StrictSettings

FUNCTION = "fitness function"  # the name that stands in for an environment's after `evolve`
_UNTELLING_WORDS = ("env", "environment", "game", "make", "player")


def _parted(names: Any) -> Any:
    return [one.strip() for one in names.split(",")] if isinstance(names, str) else names


class EnvOptions(StrictSettings):
    """The settings that decide how an environment is played and read. An agent keeps them."""

    wrappers: Annotated[list[str], BeforeValidator(_parted)] = Field(
        default=[], description="Wrappers around the environment, innermost first"
    )
    shaping: str | None = Field(
        default=None, description="A wrapper that changes rewards in training alone"
    )
    deterministic: bool | None = Field(
        default=None, description="Whether it plays the same episode whatever the seed"
    )
    place: Annotated[list[str], BeforeValidator(_parted)] = Field(
        default=[], description="Keys of `info` that say where the player is"
    )
    win: str | None = Field(default=None, description="The key of `info` that says it has won")
    sticky: float = Field(
        default=0.0, ge=0, lt=1, description="The chance that a tick repeats the last one's action"
    )
    action_mask: bool = Field(default=True, description="Obey the environment's action masks")
    images: Literal["auto", "always"] = Field(
        default="auto", description="always: any large array is an image, whatever its bounds"
    )
    image_size: int = Field(
        default=16, ge=1, le=100_000, description="Images shrink until neither side is longer"
    )
    vector: bool = Field(
        default=True, description="Train in the environment's own vector form, if it has one"
    )

    def env_options(self) -> dict[str, Any]:
        """Only these settings, of a class that has more."""
        return {name: getattr(self, name) for name in EnvOptions.model_fields}


class EnvSpec(EnvOptions):
    """An environment's name, with all else that it takes to make the same one again."""

    name: str
    args: dict[str, JsonValue] = {}  # noqa: RUF012
    # (name, text) of each level, so that nothing depends on the files that they came from
    levels: list[tuple[str, str]] = []  # noqa: RUF012
    # At which Gymnasium's normalisers are frozen, as `policy.normalisers` has it. None: they run.
    statistics: (
        list[Annotated[list[JsonValue], Field(min_length=2, max_length=2)] | None] | None
    ) = None

    def title(self, seed: int) -> str:
        """The name of the level that an episode plays, or else the environment's."""
        if self.levels:
            return PurePath(self.levels[seed % len(self.levels)][0]).stem
        return self.spoken_name if self.is_custom else self.name

    @property
    def spoken_name(self) -> str:
        """The game's name as a person would write it, such as "Lunar Lander" or "Car"."""
        source, _, name = self.name.rpartition(":")
        if name.lower().endswith(".py"):
            source = name = PurePath(name).stem
        bare = re.sub(r"-v\d+$", "", name.rpartition("/")[2])
        words = re.findall(r"\d+x\d+|[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+", bare)
        telling = [word for word in words if word.lower() not in _UNTELLING_WORDS]
        telling = telling or PurePath(source).stem.replace("_", " ").split() or words
        return " ".join(word[0].upper() + word[1:] for word in telling)

    @property
    def subject(self) -> str:
        """What is played, in a few words."""
        if len(self.levels) > 1:
            return f"{len(self.levels):,} levels"
        return "endless levels" if self.levels and not self.levels[0][1] else self.title(0)

    @property
    def is_function(self) -> bool:
        """Whether there was no environment, but a fitness function."""
        return self.name == FUNCTION

    @property
    def is_custom(self) -> bool:
        """Whether opening it imports code that is not part of an installed environment."""
        return ":" in self.name or self.name.lower().endswith(".py")
