import numpy as np
import pytest

from neuroevo import InputError, classify
from neuroevo.meta.extending import extend
from neuroevo.meta.extending.filters import Filters
from tests.classify.brief import BRIEF, briefly_trained, digits, save_pictures


@pytest.fixture(autouse=True)
def zeros(elsewhere):
    save_pictures("zeros", digits().train.x[digits().train.y == 0][:10])


@pytest.mark.parametrize("method", ["backprop", "es", "conv"])
def test_ten_pictures_add_a_class_and_the_old_ones_lose_little(method):
    model = classify.train(method=method, classes=list(range(1, 10)), **BRIEF[method]).model
    result = extend(model, "0", "zeros", out="bigger")
    score, x = classify.evaluate("bigger"), digits().train.x[:50]
    assert "held-out" in result.new_recall_on
    assert min(result.new_recall, score.per_class["0"]) > 0.6
    assert result.old_loss <= 0.02
    assert np.allclose(result.model.network.scores(x)[:, :-1], model.network.scores(x), atol=1e-4)


def test_allowing_more_loss_buys_recall():
    model = classify.train(classes=list(range(8)), generations=4).model
    save_pictures("eight", digits().train.x[digits().train.y == 8][:1])
    careful, greedy = (extend(model, "8", "eight", value="new", max_loss=one) for one in (0, 60))
    assert greedy.new_recall > careful.new_recall
    assert greedy.old_loss > careful.old_loss


def test_a_new_output_is_the_sum_of_filters_that_was_asked_for():
    filters, x = Filters(briefly_trained("conv").model), digits().train.x[:20]
    weights = np.random.default_rng(0).normal(size=len(filters.rows))
    scores = filters.with_output(weights, 0.5).scores(x)
    assert np.allclose(scores[:, -1], filters.activity(x) @ weights + 0.5, atol=1e-3)


def test_a_model_without_filters_or_a_taken_name_is_refused():
    with pytest.raises(InputError, match="no filters"):
        extend(briefly_trained("perceptron").model, "new", "zeros")
    with pytest.raises(InputError, match="new --name"):
        extend(briefly_trained("backprop").model, "0", "zeros")


def test_a_class_that_is_hardly_recognised_is_called_so(caplog):
    save_pictures("more", digits().train.x[digits().train.y == 0][10:60])
    extend(briefly_trained("backprop").model, "nought", "zeros", test="more")
    assert "hardly recognises 'nought'" in caplog.text
