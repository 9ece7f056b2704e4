"""The manual's commands and code work as written, at small budgets."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

import neuroevo
from neuroevo.classify.settings import ClassifierSettings
from neuroevo.search.strategy import RunSettings
from neuroevo.settings import Settings
from tests.helpers import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.M | re.S)


def run_command(line):
    program, *words = shlex.split(line, comments=True)
    if not program.endswith("neuroevo") or "play" in words[:1] or "edit" in words[:2]:
        return  # tests/view drives the windows
    if words[0] == "film":
        words += ["--seconds", "1"]
    if words[0] == "train":
        words = [word for word in words if word != "--watch"] + ["--generations", "2"]
    if words[1:2] == ["blend"]:
        words += ["--generations", "1"]
    if words[:2] == ["classify", "fool"]:
        words += ["--images", "3", "--queries", "20"]
    if words[0] == "watch" and "--record" not in words:
        words += ["--record", "window.gif", "--seconds", "0.1"]
    cli(*words)


@pytest.mark.parametrize(
    "page", [one for one in PAGES if BLOCK.search(one.read_text("utf-8"))], ids=lambda one: one.name
)
def test_a_pages_examples_run_in_order(page, won_run):
    shutil.copytree(won_run.run, "checkpoints/earlier")
    for champion in (ROOT / "checkpoints").glob("*.npz"):
        shutil.copy(champion, "checkpoints")
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# (\S+\.\w+)\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            subprocess.run([sys.executable, "-c", code], check=True)
        else:
            for line in code.splitlines():
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda one: one.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def setting_rows(model=Settings, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from setting_rows(type(field.default), f"{name}.")
        elif field.description:
            default = "" if field.default in (None, [], {}) else str(field.default).lower()
            yield f"| `{prefix}{name}` | {default} | {field.description} |"


def test_the_table_of_settings_is_the_class():
    assert "\n".join(setting_rows()) in (ROOT / "docs/training.md").read_text("utf-8")
    own = list(setting_rows(ClassifierSettings))[len(RunSettings.model_fields) :]
    assert "\n".join(own) in (ROOT / "docs/classifiers.md").read_text("utf-8")


def test_the_examples_run():
    def output(name, *words):
        return subprocess.check_output(
            [sys.executable, ROOT / "examples" / name, *words], text=True
        )

    assert "blending: residentpassenger, houseboat" in output("houseboat.py")
    assert "left hand" in output("body_parts.py", "--poses", "4")
    assert "Found" in output("pegasus.py", "--count", "20", "--generations", "2")
    small = ("--count", "4", "--generations", "2")
    assert output("blended_generalist.py", "treetop", *small).count("wins") == 2


def test_the_shipped_champions_play_as_their_page_says():
    rows = re.findall(
        r"^\| `(\S+\.npz)` \| ([\d,.]+) \|",
        (ROOT / "checkpoints/README.md").read_text("utf-8"),
        re.M,
    )
    assert (
        {name for name, _ in rows}
        == {file.name for file in (ROOT / "checkpoints").glob("*.npz")}
        != set()
    )
    for name, stated in rows:
        assert f"{neuroevo.evaluate(ROOT / 'checkpoints' / name).mean_return:,.2f}" == stated
