"""Write settings.md, commands.md and python.md from the code. `make reference` runs this.

The pages must come out the same on every machine, and with every supported version of the
dependencies. So all formatting is done here, and signatures are read from the source text.
"""

from pathlib import Path

from docs.reference.commands_page import commands_page
from docs.reference.python_page import python_page
from docs.reference.settings_page import settings_page

FOLDER = Path(__file__).parent
PAGES = {"settings.md": settings_page, "commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, make_text in PAGES.items():
        (FOLDER / file).write_text(make_text(), encoding="utf-8", newline="\n")
