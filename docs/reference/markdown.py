"""The pieces of Markdown that the generated pages are made of."""

import re
from collections.abc import Iterable, Sequence

NOTICE = "<!-- Written by `make reference`. To change this page, edit the code. -->"


def page(title: str, paragraphs: Iterable[str]) -> str:
    """The text of a page. Empty paragraphs are left out."""
    return "\n\n".join([NOTICE, f"# {title}", *filter(None, paragraphs)]) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    escaped = [[cell.replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def anchor(heading: str) -> str:
    """What follows `#` in a link to a heading, by GitHub's rule."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def link(heading: str) -> str:
    """A link to a heading of the same page."""
    return f"[{heading}](#{anchor(heading)})"


def as_code(names: Iterable[str]) -> str:
    """The names in backticks, with commas between them."""
    return ", ".join(f"`{name}`" for name in names)
