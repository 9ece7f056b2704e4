"""The race between evolution and a gradient."""

import csv

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.runs.folder import Run
from neuroevo.search.race import Curve, shares_of
from neuroevo.training.recompute import Recall
from neuroevo.training.reopen import reopen
from neuroevo.training.task import new_task
from neuroevo.view.charts.history import race_chart
from tests.helpers import cli, history


def curve_of(scores, steps=100):
    curve = Curve()
    for score in scores:
        curve = curve.after(steps, score)
    return curve


@given(st.lists(st.floats(-1e6, 1e6), min_size=4, max_size=40))
def test_a_curves_mean_is_that_of_its_steps(scores):
    assert curve_of(scores).mean(0.5, 1) == pytest.approx(
        np.repeat(scores, 2)[len(scores) :].mean(), abs=1e-3
    )


def test_a_long_curve_stays_short_and_true():
    curve = curve_of(range(3000))
    assert len(curve.steps) < 300 and curve.mean(0.5, 1) == pytest.approx(2250, rel=0.02)


@pytest.mark.parametrize(
    ("behind", "ahead", "share"),
    [
        (np.ones(20), np.linspace(0, 100, 20), 0.1),
        (np.linspace(0, 70, 20), np.linspace(0, 100, 20), 0.5),
        (np.ones(20), np.full(20, 100), 0.5),
    ],
)
def test_steps_go_to_who_is_ahead_or_still_gaining(behind, ahead, share):
    curves = [curve_of(behind), curve_of(ahead)]
    assert shares_of(curves, 0.1).tolist() == [share, 1 - share]
    assert shares_of(curves[::-1], 0.1).tolist() == [1 - share, share]


class Riddle(gymnasium.Env):
    """Each of 60 questions has its own answer. A gradient learns them sooner than evolution."""

    observation_space = gymnasium.spaces.Discrete(60)
    action_space = gymnasium.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = 20
        return self._ask(), {}

    def step(self, action):
        is_right = action == self.question**2 % 7 % 4
        self.left -= 1
        return self._ask(), float(is_right), not self.left, False, {}

    def _ask(self):
        self.question = int(self.np_random.integers(60))
        return self.question


class Patient(gymnasium.Env):
    """Pushing costs now, and pays twice as much far beyond any discount. Only evolution sees it."""

    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pushed, self.ticks = 0.0, 0
        return np.zeros(1, "f4"), {}

    def step(self, action):
        self.ticks += 1
        push = float(action[0]) * (self.ticks <= 10)
        self.pushed += push
        is_over = self.ticks == 200
        return np.zeros(1, "f4"), 2 * self.pushed * is_over - push, is_over, False, {}


@pytest.mark.parametrize(("env", "winner", "score"), [(Riddle, "ppo", 19), (Patient, "ars", 9)])
def test_the_champion_is_the_best_of_both_and_is_named(env, winner, score):
    result = neuroevo.train(env, steps=80_000, workers=1, ppo={"discount": 0.5})
    agent = neuroevo.load(result.run)
    assert (
        (result.algorithm, result.learner) == (agent.algorithm, agent.learner) == ("auto", winner)
    )
    assert result.best_fitness > score
    assert sorted(result.learner_scores) == ["ars", "ppo"]
    assert result.learner_scores[winner] == result.validation_fitness
    lines = race_chart(Run(result.run)).get_lines()
    assert [line.get_gid() for line in lines] == ["ars (evolution)", "ppo (a gradient)"]


def test_workers_resuming_and_recalling_give_one_race():
    whole = neuroevo.train(Riddle, generations=14, workers=3)
    parts = neuroevo.train(Riddle, generations=6, workers=1)
    resumed = neuroevo.resume(parts.run, Riddle, generations=14)
    assert history(parts.run) == history(whole.run)
    assert resumed.learner_scores == whole.learner_scores
    table = (whole.run / "race.csv").read_text()
    assert (parts.run / "race.csv").read_text() == table
    rows = list(csv.DictReader(table.splitlines()))
    assert {row["learner"] for row in rows} == {"ars", "ppo"}
    recall = Recall(Run(whole.run), reopen(Run(whole.run).task.spec, Riddle))
    sizes = [recall.exactly(number).networks.size for number in (1, 2, 13)]
    recall.close()
    assert sizes == [17, 1, 17 if rows[12]["learner"] == "ars" else 1]


def test_the_terminal_says_who_made_the_champion():
    said = cli("train", "Pendulum-v1", "--generations", 3, "--set", "test_episodes=2").stdout
    assert "It was made by " in said and "ppo (a gradient)" in said and "ars (evolution)" in said


@pytest.mark.parametrize(
    ("options", "hidden"), [({}, ([], [64, 64])), ({"es": {"hidden": 5}}, ([5], [5]))]
)
def test_layers_that_the_user_chose_hold_for_both(options, hidden):
    race = new_task("Pendulum-v1", None, options).make_strategy()
    assert tuple(one.ask().shape.hidden for one in race.contestants.values()) == hidden


def test_a_population_that_wanders_cannot_spend_the_budget_of_a_game_with_no_limit():
    turns = []
    options = {"steps": 100_000, "workers": 1, "test_episodes": 2, "max_ticks": 10_001}
    neuroevo.train("CliffWalkingSlippery-v1", callbacks=[turns.append], **options)
    assert len(turns) > 1 and {turn.standing.learner for turn in turns} == {"ppo"}
