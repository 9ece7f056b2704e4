"""Shows a film or a report in a notebook's cell."""

import html
from pathlib import Path

from neuroevo.view.charts.pages import data_url
from neuroevo_envs.notebook import in_notebook

REPORT_HEIGHT = 720  # px


def show_inline(path: Path) -> None:
    """Show a picture, video or page that has just been written, if this is a notebook.

    It is embedded, so that it still shows when the notebook is shared or runs on another machine.
    """
    if not in_notebook():
        return
    from IPython.display import Video, display

    kind = path.suffix.lower()[1:]
    if kind == "mp4":
        style = 'controls autoplay loop muted style="max-width: 100%; max-height: 720px"'
        display(Video(str(path), embed=True, html_attributes=style))
        return
    if kind in ("gif", "png"):
        page = f'<img src="{data_url(path.read_bytes(), kind)}" style="max-width: 100%">'
    else:  # a frame keeps the report's styles away from the notebook's
        source = html.escape(path.read_text("utf-8"))
        page = f'<iframe srcdoc="{source}" width="100%" height="{REPORT_HEIGHT}"></iframe>'
    display({"text/html": page, "text/plain": path.name}, raw=True)
