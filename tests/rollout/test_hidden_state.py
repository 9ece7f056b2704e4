"""State that an environment keeps out of sight changes no score."""

import runpy

import gymnasium
import pytest

import neuroevo
from tests.cases import published
from tests.helpers import CASES, cli_json, history, play_episode

TRACK = {"population": 60, "generations": 12, "keep_going": True, "workers": 1}


@pytest.fixture(autouse=True)
def cases_can_be_imported(monkeypatch):
    monkeypatch.syspath_prepend(CASES)


def case(name):
    return f"{CASES}/{'published' if hasattr(published, name) else 'stateful'}.py:{name}"


class Unsaving(gymnasium.Env):
    """`milestones` with no save points."""

    def __init__(self):
        env = published.milestones()
        self.reset, self.step, self.metadata = env.reset, env.step, env.metadata
        self.observation_space, self.action_space = env.observation_space, env.action_space


@pytest.fixture(scope="module")
def without_save_points(tmp_path_factory):
    return neuroevo.train(Unsaving, out=tmp_path_factory.mktemp("runs") / "plain", **TRACK)


@pytest.mark.parametrize("name", ["milestones", "slotted", "nested", "closed_over"])
def test_save_points_carry_a_wrappers_state_whatever_holds_it(name, without_save_points, caplog):
    result = neuroevo.train(case(name), **TRACK)
    assert history(result.run) == history(without_save_points.run)
    assert result.solved and result.steps == without_save_points.steps
    assert result.frames < without_save_points.frames
    assert not caplog.text


def test_save_points_that_miss_something_are_given_up_for_good(caplog):
    result = neuroevo.train(case("in_a_global"), out="run", **TRACK)
    assert caplog.text.count("From now on episodes are played from their start") == 1
    assert "not deterministic" not in caplog.text and "contradicts" not in caplog.text
    truth = play_episode(published.milestones(), neuroevo.load("run"), 0)
    assert result.solved and result.best_fitness == result.validation_fitness == truth
    neuroevo.resume("run", case("in_a_global"), generations=22)
    assert caplog.text.count("From now on") == 1


def test_a_door_counts_as_opened_only_if_a_new_instance_opens_it():
    result = neuroevo.train(case("keydoor"), generations=60, workers=1)
    scored = neuroevo.evaluate(result.run, case("keydoor"), workers=1)
    assert scored.wins == [result.solved]
    assert scored.mean_return == result.best_fitness == result.validation_fitness


def same_after_a_break(env, result, **options):
    neuroevo.train(env, out="parted", generations=result.generations // 2, workers=2, **options)
    resumed = neuroevo.resume("parted", env, generations=result.generations, **options)
    return history("parted") == history(result.run) and resumed.best_fitness == result.best_fitness


@pytest.mark.parametrize("name", ["normalised_boiler", "clipped_boiler", "normalised_lanes"])
def test_running_statistics_belong_to_the_agent_and_its_export(name):
    import stateful

    result = neuroevo.train(case(name), generations=24, workers=1)
    assert same_after_a_break(case(name), result)
    luck = result.standard_error * (len(result.test_seeds) / 10) ** 0.5  # of 10 episodes
    assert result.best_fitness == pytest.approx(result.validation_fitness, abs=3 * luck)
    neuroevo.export(result.run, "agent.py")
    for agent in (neuroevo.load(result.run), runpy.run_path("agent.py")["Agent"]()):
        wrapped = stateful.clipped_boiler() if "clipped" in name else published.normalised_boiler()
        agent.freeze(wrapped)
        for env in [wrapped] if "clipped" in name else [wrapped, published.Boiler()]:
            returns = [play_episode(env, agent, seed) for seed in result.test_seeds]
            assert sum(returns) / len(returns) == pytest.approx(result.best_fitness)
    assert result.best_fitness > 5


def test_a_normalised_cartpole_that_is_solved_is_solved_and_passes_the_check():
    wrapper = "gymnasium.wrappers:NormalizeObservation"
    result = neuroevo.train("CartPole-v1", wrappers=[wrapper])
    assert result.solved
    assert play_episode(gymnasium.make("CartPole-v1"), neuroevo.load(result.run), 1234) == 500
    assert cli_json("check", "CartPole-v1", "--wrapper", wrapper)["passed"]


def test_normalised_rewards_are_reported_in_the_environments_units():
    options = {"wrappers": ["gymnasium.wrappers:NormalizeReward"], "generations": 2, "workers": 1}
    result = neuroevo.train(case("Aim"), test_episodes=3, **options)
    returns = [play_episode(published.Aim(), neuroevo.load(result.run), seed) for seed in range(3)]
    assert result.best_fitness == sum(returns) / 3


def test_an_environment_that_remembers_gets_a_new_instance_for_each_episode(caplog):
    result = neuroevo.train(case("Generous"), generations=6, workers=1)
    assert "each episode gets a new instance" in caplog.text
    assert 10 < result.best_fitness <= 20 and result.validation_fitness <= 20
    assert same_after_a_break(case("Generous"), result)


def test_memory_that_only_good_play_leaves_is_found_by_the_final_test_and_by_eval(caplog):
    result = neuroevo.train(case("Trophies"), generations=20, workers=1)
    assert 18 < result.best_fitness <= 20 < result.validation_fitness
    assert "contradicts training" in caplog.text and "keeps state" in caplog.text
    earlier = neuroevo.load(result.run, generation=20)
    assert not earlier.new_instances
    assert neuroevo.evaluate(earlier, case("Trophies")).mean_return == result.best_fitness


def test_a_seed_fixes_an_environment_that_ignores_it(caplog):
    result = neuroevo.train(case("OwnDice"), generations=4, workers=1)
    assert same_after_a_break(case("OwnDice"), result)
    assert not caplog.text
    # Twenty steps, each with three draws from 0 to 1 and one from -1 to 1.
    assert result.standard_error >= 0.8 * (20 * (3 / 12 + 1 / 3) / 100) ** 0.5
