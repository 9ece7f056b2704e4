import nbformat
import pytest
from nbclient import NotebookClient

from neuroevo_envs.notebook import in_keywords
from tests.helpers import ROOT


@pytest.mark.parametrize(
    ("message", "in_a_notebook"),
    [
        ("Raise it with --set max_ticks=N.", "Raise it with max_ticks=N."),
        ("If you trust it, name it with --env.", "If you trust it, name it with `env`."),
        ("Add --algorithm es (or cma).", 'Add algorithm="es" (or cma).'),
        ("Check --env, --env-arg and --wrapper.", "Check `env`, `env_args` and `wrappers`."),
        ("--crowd needs a run folder", "crowd=True needs a run folder"),
        ("--generation needs a run", "`generation` needs a run"),
        ("only with --set deterministic=true.", "only with deterministic=True."),
        ("--set neat.add_link=0.3 gives", 'neat={"add_link": 0.3} gives'),
        (
            "Choose another --out, or `neuroevo resume a`.",
            'Choose another `out`, or `neuroevo.resume("a")`.',
        ),
        ("a--seed and my/--out stay", "a--seed and my/--out stay"),
    ],
)
def test_flags_become_keywords(message, in_a_notebook):
    assert in_keywords(message) == in_a_notebook


def test_the_example_notebook_runs_and_shows_everything_inline(tmp_path):
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("seconds=20", "seconds=1").replace("=8)", "=0.5)")
    mistake = "try: neuroevo.watch(result)\nexcept neuroevo.InputError as error: print(error)"
    notebook.cells.append(nbformat.v4.new_code_cell(mistake))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    def shown(call):
        cell = next(one for one in notebook.cells if one.get("outputs") and call in one.source)
        return "".join(one.get("text") or one["data"].get("text/html", "") for one in cell.outputs)

    training = shown("neuroevo.train(")
    assert "evolving" in training and "<polyline" in training and 'algorithm="neat"' in training
    assert "data:image/gif" in shown("neuroevo.watch(")
    assert "data:image/gif" in shown("neuroevo.film(")
    assert "<iframe srcdoc=" in shown("neuroevo.report(")
    assert shown("except").endswith("name it with `env`.\n")
