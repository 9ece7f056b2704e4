"""Classifiers on the same search engine, and tools that show what they really learnt.

    from neuroevo import classify

    model = classify.train("pictures", method="es", out="model").model
    model.predict_files(["new.png"])

Data is read into `Examples`. A method is a `Learner`, which the engine's loop drives whether it
evolves or not. The result is a `Model`: a network, the class names, and how to read new inputs.
"""

from neuroevo.classify.depth import DepthForest
from neuroevo.classify.estimators import (
    BackpropClassifier,
    ConvClassifier,
    EsClassifier,
    ForestClassifier,
    NeatClassifier,
    PerceptronClassifier,
    ThresholdClassifier,
)
from neuroevo.classify.fooling import fool
from neuroevo.classify.model import Model, load
from neuroevo.classify.scoring import evaluate
from neuroevo.classify.training import resume, train

__all__ = [
    "BackpropClassifier",
    "ConvClassifier",
    "DepthForest",
    "EsClassifier",
    "ForestClassifier",
    "Model",
    "NeatClassifier",
    "PerceptronClassifier",
    "ThresholdClassifier",
    "evaluate",
    "fool",
    "load",
    "resume",
    "train",
]
