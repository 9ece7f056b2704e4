"""Brings the trees of files in older formats up to the current one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]
# How format 1 read every environment.
ENV_OPTIONS_1 = {"deterministic": False, "action_mask": False, "images": "always", "vector": False}
# How formats 1 and 2 split many levels.
SETTINGS_2 = {"test_share": 0.0}


def upgrade(tree: Tree, current: int) -> Tree:
    while tree["format"] < current:
        if step := _STEPS.get((tree["kind"], tree["format"])):
            step(tree)
        tree["format"] += 1
    return tree


def _agent_1(agent: Tree) -> None:
    """None stands for what format 1 did not record."""
    agent |= {"declared_ticks": None, "level_count": None}
    agent["spec"] |= ENV_OPTIONS_1
    network = agent["network"]
    actions = agent["actions"]
    network["kind"] = "dense" if "weights" in network else "sparse"
    if network["kind"] == "dense":  # it had one hidden layer, and rows of outputs padded to 16
        outputs = sum(actions["n"]) if actions["kind"] == "choices" else math.prod(actions["shape"])
        rows = network["hidden"] + 1
        width = outputs + -outputs % 16
        first, last = np.split(network["weights"], [-rows * width], axis=1)
        last = last.reshape(len(first), rows, width)[..., :outputs].reshape(len(first), -1)
        network |= {"weights": np.hstack([first, last]), "hidden": [network["hidden"]]}


def _checkpoint_1(tree: Tree) -> None:
    progress = tree["progress"]
    champion = progress["champion"]
    solved = progress.pop("solved")
    _agent_1(champion)
    progress |= {
        "validation": {"solves": solved, "penalty": 0.0, "returns": np.zeros(0)},
        "solved_generation": champion["generation"] if solved else None,
        "unvalidated": None,
        "overdue": False,
    }
    unknown = dict.fromkeys(("first_level", "record_level", "failure"), math.nan)
    tree["validation"] = {"generation": 0, **unknown, "steps": 0, "cost": 0, "refuted": False}
    _strategy_1(tree["strategy"])


def _model_1(tree: Tree) -> None:
    intake = tree["intake"]
    intake |= {
        "ranges": {"whole": (0, 2**16), "float": (0, 256)},
        "turns_emnist": False,
        "encodings": [{"fill": None} for _ in intake["columns"]],
    }
    if tree["training"]:
        tree["training"]["frames"] = 0
    _strategy_1(tree["training"].get("strategy", {}))


def _strategy_1(strategy: Tree) -> None:
    if "frontier" in strategy:
        for genomes in (strategy["genomes"], strategy["frontier"]["genomes"]):
            genomes["genes"] = genomes["genes"].view([("innovation", "<i8"), ("weight", "<f8")])
        strategy["frontier"]["visited"] = strategy["frontier"]["entries"]["place"]


def _agent_2(agent: Tree) -> None:
    """Its fitness was that of validation, and it kept no record of levels."""
    agent |= {
        "validation_fitness": agent["fitness"],
        "standard_error": math.nan,
        "test_seeds": np.zeros(0, np.int64),
        "new_instances": False,
        "trained_levels": None,
        "validated_levels": None,
    }


def _checkpoint_2(tree: Tree) -> None:
    progress = tree["progress"]
    progress["steps"] = progress["frames"]
    for agent in filter(None, (progress["champion"], (progress["unvalidated"] or {}).get("agent"))):
        _agent_2(agent)


_STEPS: dict[tuple[str, int], Callable[[Tree], None]] = {
    ("agent", 1): _agent_1,
    ("checkpoint", 1): _checkpoint_1,
    ("model", 1): _model_1,
    ("agent", 2): _agent_2,
    ("checkpoint", 2): _checkpoint_2,
}
