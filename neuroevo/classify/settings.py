"""Every setting of a classifier's training."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator

from neuroevo.search.strategy import RunSettings

Method = Literal["threshold", "perceptron", "neat", "es", "backprop", "conv", "forest"]


def _as_sides(value: Any) -> Any:
    return re.split(r"\s*[x×, ]\s*", value.strip()) if isinstance(value, str) else value


def _as_names(value: Any) -> Any:
    """One name or several, as a list or with commas. A name may be a number."""
    names = value.split(",") if isinstance(value, str) else value
    return [str(one).strip() for one in (names if isinstance(names, list | tuple) else [names])]


def _as_codec(name: str) -> str:
    """Python's name for an encoding. chardet has to know it too, to recognise later tables."""
    import chardet

    try:
        codec = codecs.lookup(name).name
        chardet.detect(b"", include_encodings=["utf-8", codec])
    except (LookupError, ValueError):
        raise ValueError("give an encoding such as utf-8, cp1251 or shift_jis") from None
    return codec


TextEncoding = Annotated[str, AfterValidator(_as_codec)]
Sides = Annotated[
    list[Annotated[int, Field(ge=1)]], BeforeValidator(_as_sides), Field(max_length=3)
]
Names = Annotated[list[str], BeforeValidator(_as_names)]


class ClassifierSettings(RunSettings):
    method: Method = Field(default="backprop", description="What learns")
    classes: list[str] = Field(default=[], description="Use only these classes")
    other: list[str] = Field(default=[], description='Classes to learn as "other", or `noise`')
    other_cost: float = Field(
        default=0.03, ge=0, le=0.5, description='The share of known examples that "other" may take'
    )
    label: str | None = Field(
        default=None, coerce_numbers_to_str=True, description="A table's label column"
    )
    ignore: list[str] = Field(default=[], description="Columns of a table to leave out")
    keep: Names = Field(
        default=[], description="Columns to learn from, though they seem to number the rows"
    )
    categories: Names = Field(
        default=[], description="Columns to read as categories, though they hold numbers"
    )
    header: bool | None = Field(
        default=None,
        description="Whether a table's first line names its columns; by default it is judged",
    )
    decimal: Literal["point", "comma"] | None = Field(
        default=None, description="`point` or `comma`, for a table whose numbers leave that open"
    )
    dates: Literal["day-first", "month-first"] | None = Field(
        default=None,
        description="`day-first` or `month-first`, for a table whose dates leave that open",
    )
    encoding: TextEncoding | None = Field(
        default=None,
        coerce_numbers_to_str=True,
        description="A table's encoding, such as `cp1251`; by default it is judged",
    )
    image_shape: Sides = Field(
        default=[], description="Rows are pictures of this height, width and perhaps channels"
    )
    size: int = Field(default=32, ge=1, le=256, description="Larger pictures shrink to this side")
    test_share: float = Field(
        default=0.2, gt=0, le=0.9, description="Held out, if the data has no test split"
    )
    hidden: int = Field(default=128, ge=1, le=4096, description="`es`, `backprop`: hidden units")
    components: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        description="`neat`, `es`, `backprop`: principal components; 48, or 256 for a table",
    )
    population: int | None = Field(
        default=None, ge=4, le=10_000, description="`neat`, `es`: candidates; 200 and 42"
    )
    batch: int | None = Field(
        default=None,
        ge=1,
        le=65_536,
        description="`neat`, `es`: examples in a generation; 1,024 and 512",
    )
    es: dict[str, JsonValue] = Field(default={}, description="As for games, such as `es.sigma`")
    neat: dict[str, JsonValue] = Field(default={}, description="As for games")
    channels: int = Field(
        default=32, ge=1, le=128, description="`conv`: filters in the first layer"
    )
    trees: int = Field(default=100, ge=1, le=1000, description="`forest`: how many")
    depth: int = Field(
        default=32, ge=1, le=64, description="`forest`: questions on a path, at most"
    )
    questions: int = Field(
        default=40, ge=2, le=10_000, description="`forest`: questions tried at a node"
    )
    measure: str | None = Field(
        default=None, description="`threshold`: the property, such as `ink`; else the best one"
    )

    @field_validator("image_shape")
    @classmethod
    def _is_a_picture(cls, shape: list[int]) -> list[int]:
        if len(shape) == 1:
            raise ValueError("give the height and the width, as in 28,28")
        return shape


# What a trained model can be told about a new table.
READING_SETTINGS = ("encoding", "decimal", "dates")
CHANGEABLE_ON_RESUME = (
    *("generations", "time", "keep_going", "workers", "batch", "trees", "other_cost"),
    *("es.", "neat."),
)
