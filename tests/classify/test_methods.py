import subprocess
import sys

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from examples.body_parts import scenes
from neuroevo import InputError, classify
from neuroevo.classify.methods.node_perturbation import score_block
from neuroevo.classify.networks import Cuts
from neuroevo.classify.networks.blocks import Batch
from neuroevo.classify.networks.layers import Layer
from neuroevo.classify.splits import split_for
from neuroevo.network.controls import DECODER, Controls
from neuroevo.network.policy.policy import Policy
from neuroevo.rollout.probes.measurements import UNSCALED
from tests.classify.brief import BRIEF, briefly_trained, digits, save_pictures

ESTIMATORS = [
    classify.ThresholdClassifier(),
    classify.PerceptronClassifier(generations=2),
    classify.NeatClassifier(generations=100, population=30),
    classify.EsClassifier(generations=200, population=30, hidden=8),
    classify.BackpropClassifier(generations=2, hidden=16),
    classify.ConvClassifier(generations=4, channels=4, n_jobs=1),
    classify.ForestClassifier(trees=8),
]


@pytest.mark.parametrize("method", BRIEF)
def test_a_method_learns_and_its_file_labels_pictures_as_eval_does(method):
    result = briefly_trained(method)
    assert result.accuracy > {"threshold": 0.2, "neat": 0.7}.get(method, 0.85)
    result.model.save("model")
    assert classify.evaluate("model").per_class == result.per_class
    test = split_for(result.model, None).test
    save_pictures("pictures", test.x)
    labels = [int(one.label) for one in classify.load("model").predict_files(["pictures"])]
    assert np.mean(labels == test.y) == result.accuracy


@pytest.mark.parametrize("method", sorted(BRIEF.keys() - {"threshold"}))
def test_resuming_and_the_number_of_workers_change_nothing(method):
    options = BRIEF[method] | {"method": method, "generations": 4}
    straight = classify.train(**{"workers": 2} | options).model
    classify.train(**options | {"generations": 1, "workers": 1}, out="model")
    classify.resume("model", generations=4)
    resumed, x = classify.load("model"), digits().train.x[:100]
    assert np.array_equal(resumed.curve, straight.curve)
    assert np.array_equal(resumed.scores(x), straight.scores(x))


@pytest.mark.parametrize(("n_jobs", "workers"), [(None, 1), (3, 3), (-1, joblib.cpu_count())])
def test_n_jobs_means_what_it_does_in_scikit_learn(n_jobs, workers):
    estimator = classify.ThresholdClassifier(n_jobs=n_jobs).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert estimator.model_.settings.workers == workers


def test_resume_refuses_another_shape_or_other_data():
    x, y = digits().train
    np.savez("data.npz", x=x, y=y)
    classify.train("data.npz", generations=1, out="model")
    with pytest.raises(InputError, match="cannot change"):
        classify.resume("model", hidden=3)
    with pytest.raises(InputError, match="never overwritten"):
        classify.train(out="model")
    np.savez("data.npz", x=1 - x, y=y)
    with pytest.raises(InputError, match="not the data"):
        classify.resume("model")


def test_the_test_split_has_no_say_in_the_model():
    x, y = digits().train
    models = []
    for name, test in (("a.npz", slice(1000, 1400)), ("b.npz", slice(1400, None))):
        np.savez(name, x_train=x[:1000], y_train=y[:1000], x_test=x[test], y_test=y[test])
        models.append(classify.train(name, generations=3).model)
    assert np.array_equal(*(model.scores(x) for model in models))


def test_eval_leaves_out_what_was_learnt_from():
    x, y = digits().train
    np.savez("some.npz", x=x[:500], y=y[:500])
    np.savez("more.npz", x=x[:700], y=y[:700])
    result = classify.train("some.npz", generations=1)
    assert classify.evaluate(result.model, "more.npz").examples == result.examples + 200


def test_other_takes_unseen_classes_and_few_known_ones():
    options = {"classes": [1, 8], "generations": 6}
    plain, wary = classify.train(**options), classify.train(**options, other=[0, 2, 3, 4])
    unseen = split_for(wary.model, None).unknown.x
    assert plain.model.classes == ["1", "8"]
    assert wary.model.predict(unseen).count("other") > 0.7 * len(unseen)
    assert wary.per_class["1"] + wary.per_class["8"] > 1.6


def test_a_conv_model_runs_without_pytorch():
    briefly_trained("conv").model.save("model")
    code = """if True:
        import sys
        class NoTorch:
            def find_spec(name, *rest):
                if name == "torch":
                    raise ImportError(name)
        sys.meta_path.insert(0, NoTorch)
        from neuroevo import classify
        print(classify.evaluate("model").accuracy)
        classify.train(method="conv")
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert float(done.stdout) == briefly_trained("conv").accuracy
    assert "pip install '.[conv]'" in done.stderr


@pytest.mark.parametrize("pools", [False, True])
def test_a_convolution_is_pytorchs(pools):
    import torch

    rng = np.random.default_rng(0)
    x, weights, bias = (rng.normal(size=one) for one in ((2, 7, 6, 3), (3, 3, 3, 5), 5))
    tensors = map(torch.tensor, (x.transpose(0, 3, 1, 2), weights.transpose(3, 2, 0, 1), bias))
    theirs = torch.nn.functional.conv2d(*tensors, padding=1)
    theirs = torch.nn.functional.max_pool2d(theirs, 2) if pools else theirs
    assert np.allclose(Layer(weights, bias, pools).apply(x), theirs.permute(0, 2, 3, 1))


def test_the_evolution_strategys_losses_and_slope_are_the_cross_entropys():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(64, 5)).astype(np.float32), rng.integers(3, size=64)

    def loss(vector):
        first, second = vector[:42].reshape(7, 6), vector[42:].reshape(3, 8)
        hidden = np.maximum(x @ first[:, :-1].T + first[:, -1], 0)
        odds = np.exp(hidden @ second[:, :-1].T + second[:, -1])
        return log_loss(y, odds / odds.sum(axis=1, keepdims=True))

    centre, noise = rng.normal(0, 0.4, 66), rng.normal(0, 0.01, (200, 66))
    vectors = np.float32([centre, *(centre + sign * one for one in noise for sign in (1, -1))])
    losses, slope = score_block(vectors, Batch.of(x, y), 0, 7, 3)
    assert losses[:3] == pytest.approx([loss(one) for one in np.float64(vectors[:3])], abs=0.02)
    downhill = [loss(centre) - loss(centre + 1e-5 * one) for one in np.eye(66)]
    assert np.corrcoef(slope, downhill)[0, 1] > 0.97


def test_a_grown_network_computes_what_it_would_in_a_game():
    options = BRIEF["neat"] | {"generations": 50, "neat": {"add_node": 1}}
    grown, x = classify.train(method="neat", **options).model.network, digits().train.x[:70]
    decoders = np.array([(0, 10, 0, 0, 0, 0)], DECODER)
    policy = Policy(grown.network, Controls(*UNSCALED, decoders, 1), 16)

    def in_a_game(inputs):
        policy.act(inputs)
        return policy.outputs[0].copy()

    logits = grown.scores(x)
    assert grown.network.extent(0)[0] > 0
    expected = [in_a_game(one) for one in grown.projection.apply(x)]
    assert np.allclose(logits / (1 + abs(logits)), expected, atol=1e-4)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 1)), min_size=2, max_size=30))
def test_the_threshold_is_the_best_there_is(pairs):
    values, y = np.array(pairs).T
    cuts = Cuts.fit("", (0, 1, 0, 1, 0, 1), values.astype(np.float32), y, 2)
    right = (cuts.scores(values[:, None]).argmax(axis=1) == y).sum()
    rising, falling = (max(((values >= t) == (y == up)).sum() for t in range(11)) for up in (1, 0))
    assert right == max(rising, falling)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda one: one.method)
def test_an_estimator_works_in_a_pipeline_and_in_cross_validation(estimator):
    x, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    pipeline = make_pipeline(StandardScaler(), clone(estimator))
    assert cross_val_score(pipeline, x, names, cv=2, error_score="raise").mean() > 0.8


@pytest.mark.parametrize("estimator", [ESTIMATORS[1], ESTIMATORS[6]], ids=lambda one: one.method)
def test_an_estimator_passes_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [
        (one["check_name"], one["exception"]) for one in results if one["status"] == "failed"
    ] == []


def test_the_depth_forest_labels_parts_in_any_unit_and_at_another_distance():
    (depths, parts), (new, truth) = scenes(30, 0), scenes(6, 1)
    forest = classify.DepthForest(trees=2, questions=30).fit(depths, parts)
    answers = forest.predict(new)
    assert ((answers == -1) == (new == 0)).all()
    assert np.mean((answers == truth)[new > 0]) > 0.5
    far, far_truth = 2 * new[:, ::2, ::2], truth[:, ::2, ::2]
    assert np.mean((forest.predict(far) == far_truth)[far > 0]) > 0.45
    in_other_units = classify.DepthForest(trees=2, questions=30).fit(1024 * depths, parts)
    assert np.array_equal(in_other_units.predict(1024 * new), answers)
