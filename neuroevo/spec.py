"""Names an environment, in a form that can be stored and sent to workers."""

from pathlib import PurePath

from pydantic import JsonValue

from neuroevo.search.strategy import StrictSettings


class EnvSpec(StrictSettings):
    name: str
    args: dict[str, JsonValue] = {}  # noqa: RUF012
    # (name, text) of each level, so that nothing depends on the files that they came from
    levels: list[tuple[str, str]] = []  # noqa: RUF012

    def title(self, seed: int) -> str:
        """The name of the level that an episode plays, or else the environment's."""
        return PurePath(self.levels[seed % len(self.levels)][0]).stem if self.levels else self.name

    @property
    def is_custom(self) -> bool:
        """Whether opening it imports code that is not part of an installed environment."""
        return ":" in self.name or self.name.lower().endswith(".py")
