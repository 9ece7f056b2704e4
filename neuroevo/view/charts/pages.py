"""Fills in the templates of pages and drawings, with every value escaped."""

import base64
import io
from functools import cache
from typing import Any

import jinja2

from neuroevo.view.gui import style


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("neuroevo.view"),
        autoescape=lambda name: not str(name).endswith(".py.jinja"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **values: Any) -> str:
    page = _templates().get_template(f"{template}.jinja").render({"style": style, **values})
    return style.legible(page)


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def new_chart(title: str, across: str, up: str, size: tuple[float, float] = (6.4, 3.2)) -> Any:
    """Axes on a figure of their own, which leaves a program's pyplot state alone."""
    from matplotlib.figure import Figure

    axes = Figure(figsize=size, layout="constrained", facecolor=style.PANEL).subplots()
    axes.set_facecolor(style.PANEL)
    axes.set_title(title, loc="left", color=style.TEXT, fontweight="bold", fontsize=11)
    axes.set_xlabel(across, color=style.DIM)
    axes.set_ylabel(up, color=style.DIM)
    axes.tick_params(colors=style.DIM, labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(style.LINE)
    axes.set_prop_cycle(
        color=[style.ACCENT, style.POSITIVE, "#6cb6ff", style.NEGATIVE, "#c58bff", style.DIM]
    )
    return axes


def chart_png(axes: Any) -> bytes:
    named = [line for line in axes.get_lines() if line.get_gid()]
    if named:
        legend = axes.legend(
            named, [""] * len(named), frameon=False, labelcolor=style.TEXT, fontsize=9
        )
        for text, line in zip(legend.get_texts(), named, strict=True):
            # Set afterwards, or a name with `$` would be parsed and one with a leading `_` dropped.
            text.set(text=style.legible(line.get_gid()), parse_math=False)
    picture = io.BytesIO()
    axes.figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def chart_url(axes: Any) -> str:
    return data_url(chart_png(axes), "png")
