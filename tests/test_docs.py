"""The manual works as written: its examples run, its links lead somewhere, and it is current."""

import ast
import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import neuroevo
from docs.reference import generate, markdown, python_page
from tests.helpers import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```", re.M | re.S)
ANY_BLOCK = re.compile(r"^ *```.*?^ *```", re.M | re.S)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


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
    "page", [one for one in PAGES if BLOCK.search(one.read_text("utf-8"))], ids=page_name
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


def prose(page):
    """A page without its blocks of code, in which `#` starts no heading."""
    return ANY_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives a page's headings. A repeated one gets a number."""
    found = set()
    for heading in re.findall(r"^#+ (.+)", prose(page), re.M):
        first = anchor = markdown.anchor(heading)
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def broken_links(page):
    broken = []
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", without_code):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_page_or_heading_is_noticed():
    Path("other.md").write_text(
        "## The `eval` flag's use\n## Twice\n## Twice\n```sh\n# Code\n```\n"
    )
    sound = ["other.md", "other.md#the-eval-flags-use", "other.md#twice-1", "#here"]
    broken = ["missing.md", "other.md#code", "other.md#here", "#twice"]
    Path("page.md").write_text("# Here\n" + " ".join(f"[`a`]({one})" for one in sound + broken))
    assert broken_links(Path("page.md")) == broken


@pytest.mark.parametrize("file", generate.PAGES)
def test_the_generated_reference_is_current(file):
    is_current = (generate.FOLDER / file).read_text("utf-8") == generate.PAGES[file]()
    assert is_current, f"docs/reference/{file} is out of date. Run `make reference`."


def test_the_python_reference_documents_every_argument():
    undocumented = []
    for heading, (function, description) in python_page.PythonPage().functions.items():
        documented = ["self", *python_page.listed_names(description)]
        arguments = [one.arg for one in ast.walk(function.args) if isinstance(one, ast.arg)]
        if missing := [name for name in arguments if name not in documented]:
            undocumented.append(f"{heading}: {', '.join(missing)}")
    assert not undocumented, "Document these under `Args:`.\n" + "\n".join(undocumented)


def test_each_block_of_figures_has_a_benchmark():
    from benchmarks.pages import PAGES, all_benchmarks  # only a checkout has them

    benchmarks = all_benchmarks()
    names = [*PAGES, *(one.name for one in benchmarks)]
    assert len(set(names)) == len(names)
    for benchmark in benchmarks:
        assert callable(importlib.import_module(benchmark.module).run)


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
