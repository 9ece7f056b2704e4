"""Each method's accuracy on the test splits."""

from benchmarks.common import table
from benchmarks.models import trained

CASES = (
    *(("MNIST", one) for one in ("threshold", "perceptron", "neat", "es", "backprop", "forest")),
    *(("Letters", one) for one in ("backprop", "forest")),
    ("CIFAR-10", "conv"),
)


def run() -> str:
    rows = []
    for name, method in CASES:
        result = trained(name, method)
        ending = "finished" if result.finished else "stopped"
        rows.append(
            [name, f"`{method}`", f"**{result.accuracy:.2%}**", f"{result.seconds:.0f} s, {ending}"]
        )
    return table(["Data", "Method", "Test accuracy", "Training"], rows)
