"""Levels, settings and neat-python configs give one result however they were saved."""

from pathlib import Path

import pytest

import neuroevo
from neuroevo.search.neat_python.config import default_text
from neuroevo_envs.platformer.generator import generate
from tests.helpers import cli_json, history

FILES = {
    "niveau é.txt": generate(1, 0.5),
    "réglages 1.toml": 'levels = ["niveau é.txt"]\nneat_config = "ça.cfg"\n'
    "population = 9\ngenerations = 2\n",
    "ça.cfg": default_text(174, 5),
}
FORMS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spaces": lambda text: "\n\n" + text.replace("\n", "  \n") + "\n \n",
    "no last newline": str.rstrip,
}


def save(form):
    folder = Path(f"dossier à {form}")
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_bytes(FORMS[form](text).encode())
    return folder / "réglages 1.toml"


def test_every_form_gives_the_same_run():
    first, *others = (history(neuroevo.train(config=save(form)).run) for form in FORMS)
    assert others == [first] * len(others)


@pytest.mark.parametrize("utf8_mode", ["0", "1"])
def test_and_so_does_a_plain_locale(utf8_mode):
    config = save("windows")
    plain = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": utf8_mode}
    cli_json("train", "--config", config, "--out", "là", env=plain)
    assert history("là") == history(neuroevo.train(config=config).run)
