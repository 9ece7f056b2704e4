"""Small models and data that the tests of classifiers share."""

from functools import cache
from pathlib import Path

from neuroevo import classify
from neuroevo.classify.data import read_data
from neuroevo.classify.data.pictures import to_image
from neuroevo.classify.settings import ClassifierSettings

# Enough for each method to learn the small digits, and no more.
BRIEF = {
    "threshold": {},
    "perceptron": {"generations": 3},
    "neat": {"generations": 400, "population": 60, "batch": 256, "components": 16},
    "es": {"generations": 200, "population": 20, "batch": 128, "hidden": 48},
    "backprop": {"generations": 6},
    "conv": {"generations": 6, "channels": 8, "workers": 1},
    "forest": {"trees": 20},
}


@cache
def briefly_trained(method):
    return classify.train(method=method, **BRIEF[method])


@cache
def digits():
    return read_data(None, ClassifierSettings())


def save_pictures(folder, x):
    Path(folder).mkdir(parents=True)
    for number, picture in enumerate(x):
        to_image(picture).save(Path(folder, f"{number:04}.png"))
