"""Grows trees of questions. The engine's compiled hill climber finds each node's question."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neuroevo.classify.data.dataset import as_images
from neuroevo.classify.methods.learner import Lesson, Stepwise
from neuroevo.classify.networks import Network, Trees
from neuroevo.classify.networks.trees import NODE, PROBES, middles, response
from neuroevo.search.local.compiled_climb import GENE_RANGE, propose
from neuroevo_envs.jit import helper, inline, kernel
from neuroevo_envs.randomness import below, new_rng

TREES_PER_STEP = 4
JUDGES = 256  # of a node's examples, at most, score its questions
PIVOT = PROBES  # the last gene: which of them gives the threshold
FRUITLESS_ROUNDS = 4  # of questions, before examples are taken to be alike
SMALL_STEP = 0.07  # of the offsets' range


class Grove(NamedTuple):
    """What trees are grown from."""

    images: np.ndarray  # float32 (images, rows, columns, channels)
    spots: np.ndarray  # SPOT
    labels: np.ndarray  # int64, of each spot
    classes: int
    ranges: np.ndarray  # GENE_RANGE: the probes, and the pivot
    depth: int
    questions: int
    smallest: int  # a node with fewer examples is a leaf

    def grow(self, seed: int) -> np.ndarray:
        nodes = np.zeros(2 * len(self.labels), NODE)
        return nodes[: _grow(self, new_rng(seed), nodes)].copy()


def question_ranges(
    rows: tuple[int, int], columns: tuple[int, int], channels: int, lone: bool
) -> np.ndarray:
    """With `lone`, the second probe may be left out, so that one value meets the threshold."""
    ranges = []
    for group in (0, 1):
        ranges += [
            (low, high, 1 + int(SMALL_STEP * (high - low)), group) for low, high in (rows, columns)
        ]
        ranges.append((-channels if group and lone else 0, channels - 1, 0, group))
    return np.array([*ranges, (0, JUDGES - 1, 0, 2)], GENE_RANGE)


class Forest(Stepwise):
    cumulative = compiles = True

    def __init__(self, lesson: Lesson) -> None:
        super().__init__(lesson, {})
        images = np.ascontiguousarray(as_images(lesson.examples.x))
        settings = lesson.settings
        rows, columns = ((-(side // 2), (side - 1) // 2) for side in images.shape[1:3])
        ranges = question_ranges(rows, columns, images.shape[3], lone=True)
        self._grove = Grove(
            images,
            middles(images),
            lesson.examples.y,
            lesson.classes,
            ranges,
            settings.depth,
            settings.questions,
            2,
        )
        self._trees = Trees(np.zeros(0, NODE), np.zeros(0, np.int64), lesson.classes)

    def step(self) -> tuple[Any, float]:
        first = len(self._trees.roots)
        numbers = range(first, min(first + TREES_PER_STEP, self.settings.trees))
        seeds = [int(self.lesson.rng(number).integers(2**63)) for number in numbers]
        trees = self._trees.plus(list(self.lesson.threads.map(self._grove.grow, seeds)))
        return trees, len(trees.roots)

    def take(self, candidate: Any) -> None:
        self._trees = candidate

    def network(self, candidates: Any, index: int) -> Trees:
        return candidates[0][0]

    @property
    def finished(self) -> bool:
        return len(self._trees.roots) >= self.settings.trees

    def restore(self, state: Mapping[str, Any], network: Network) -> None:
        super().restore(state, network)
        if not isinstance(network, Trees):
            raise ValueError("the network is not a forest")
        self._trees = network


class _Room(NamedTuple):
    best: np.ndarray  # genes
    trial: np.ndarray
    responses: np.ndarray  # of the judges
    counts: np.ndarray  # (2, classes): of all the judges, and of those who answer "yes"
    x_log_x: np.ndarray


@kernel
def _grow(grove: Grove, rng: np.ndarray, nodes: np.ndarray) -> int:
    """Returns the number of nodes."""
    order = np.arange(len(grove.labels))
    sizes = np.arange(JUDGES + 1)
    room = _Room(
        np.zeros(PIVOT + 1, np.int32),
        np.zeros(PIVOT + 1, np.int32),
        np.zeros(JUDGES, np.float32),
        np.zeros((2, grove.classes), np.int64),
        sizes * np.log(np.maximum(sizes, 1)),
    )
    pending = [(0, 0, len(order), 0)]
    count = 1
    while pending:
        at, first, end, depth = pending.pop()
        members = order[first:end]
        node = nodes[at]
        _count(grove.labels, members, room.counts[0])
        label = room.counts[0].argmax()
        node.next, node.threshold = -1 - label, room.counts[0, label] / len(members)
        if (
            room.counts[0, label] == len(members)
            or depth == grove.depth
            or len(members) < grove.smallest
        ):
            continue
        if _find_question(grove, members, room, rng):
            node.probes[:] = room.best[:PROBES]
            node.next, node.threshold = count - at, _threshold(grove, members[:JUDGES], room)
            middle = first + _part(grove, members, node.probes, node.threshold)
            pending.append((count, first, middle, depth + 1))
            pending.append((count + 1, middle, end, depth + 1))
            count += 2
    return count


@inline
def _count(labels: np.ndarray, members: np.ndarray, counts: np.ndarray) -> None:
    for label in range(len(counts)):
        counts[label] = 0
    for member in members:
        counts[labels[member]] += 1


@helper
def _find_question(grove: Grove, members: np.ndarray, room: _Room, rng: np.ndarray) -> bool:
    """Leaves the best in `room.best`, with the judges at the front of `members`."""
    judges = members[:JUDGES]
    least = np.inf
    for _ in range(FRUITLESS_ROUNDS):
        for index in range(len(judges)):
            other = index + below(rng, len(members) - index)
            members[index], members[other] = members[other], members[index]
        _count(grove.labels, judges, room.counts[0])
        for turn in range(grove.questions):
            propose(
                room.best,
                grove.ranges,
                turn if least < np.inf else 0,
                grove.questions,
                rng,
                room.trial,
            )
            entropy = _entropy(grove, judges, room)
            if entropy < least:
                least = entropy
                room.best[:] = room.trial
            if least <= 0:
                break
        if least < np.inf:
            return True
    return False


@inline
def _entropy(grove: Grove, judges: np.ndarray, room: _Room) -> float:
    """What is left after the question `room.trial`, so the least is the most information gained.
    A question that parts nobody has infinitely much."""
    responses = room.responses
    counts = room.counts
    x_log_x = room.x_log_x
    for index, judge in enumerate(judges):
        responses[index] = response(room.trial, grove.images, grove.spots[judge])
    pivot = responses[room.trial[PIVOT] % len(judges)]
    yes = 0
    for label in range(grove.classes):
        counts[1, label] = 0
    for index, judge in enumerate(judges):
        counts[1, grove.labels[judge]] += responses[index] < pivot
        yes += responses[index] < pivot
    entropy = x_log_x[yes] + x_log_x[len(judges) - yes]
    for label in range(grove.classes):
        entropy -= x_log_x[counts[1, label]] + x_log_x[counts[0, label] - counts[1, label]]
    return entropy if yes else np.inf


@inline
def _threshold(grove: Grove, judges: np.ndarray, room: _Room) -> np.float32:
    """Halfway between the pivot and the nearest judge below it, if a float lies there."""
    pivot = response(room.best, grove.images, grove.spots[judges[room.best[PIVOT] % len(judges)]])
    nearest = np.float32(-np.inf)
    for judge in judges:
        value = response(room.best, grove.images, grove.spots[judge])
        nearest = value if nearest < value < pivot else nearest
    halfway = np.float32((nearest + pivot) / 2)
    return halfway if nearest < halfway <= pivot else pivot


@inline
def _part(grove: Grove, members: np.ndarray, probes: np.ndarray, threshold: np.float32) -> int:
    """Move those who answer "yes" to the front, and count them."""
    yes = 0
    for index in range(len(members)):
        if response(probes, grove.images, grove.spots[members[index]]) < threshold:
            members[index], members[yes] = members[yes], members[index]
            yes += 1
    return yes
