"""Each method's accuracy on the test splits."""

from typing import Any

from benchmarks.common import table
from benchmarks.models import trained

METHODS = ("threshold", "perceptron", "neat", "es", "backprop", "forest")


def accuracies(cases: list[tuple[Any, ...]]) -> str:
    rows = []
    for name, method, *seconds in cases:
        result = trained(name, method, *seconds)
        training = f"{result.seconds:.0f} s, {'finished' if result.finished else 'stopped'}"
        rows.append([name, f"`{method}`", f"**{result.accuracy:.2%}**", training])
    return table(["Data", "Method", "Test accuracy", "Training"], rows)


def run() -> str:
    return accuracies([*(("MNIST", one) for one in METHODS), ("CIFAR-10", "conv")])
