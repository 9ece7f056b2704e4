"""Environments as people have them: old, wrapped, masked, with windows, or in vector form."""

import runpy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import neuroevo
from neuroevo.network.controls import Controls
from neuroevo.network.dense.network import DenseNetworks, DenseShape
from neuroevo.network.policy.spaces import describe_observations, make_decoders
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo.rollout.executors.local_worker import LocalWorker
from neuroevo.rollout.jobs import Play
from neuroevo.rollout.probes.measurements import UNSCALED
from neuroevo.runs.folder import Run
from neuroevo.search.neat.settings import NeatSettings
from neuroevo.search.neat.strategy import Neat
from neuroevo_envs.errors import InputError
from tests.cases import plain
from tests.helpers import CASES, cli, cli_json, history, play_episode

PLAIN = f"{CASES}/plain.py"
BRIEF = {"generations": 4, "workers": 1, "validation_episodes": 4}


@pytest.mark.parametrize(
    ("name", "quirk", "best"),
    [
        ("environments.py:OldReset", "takes no seed", 20),
        ("environments.py:BareReset", "returns no info", 20),
        ("environments.py:FourValues", "four values", 20),
        ("environments.py:ArrayReward", "an array", 20),
        ("old_gym.py:Counter", "gym.Env", 9),
        ("old_gym.py:Counter-v0", "gym.Env", 9),
    ],
)
def test_older_conventions_train_with_one_notice(name, quirk, best, caplog):
    caplog.set_level("INFO")
    assert neuroevo.train(f"{CASES}/{name}", **BRIEF).best_fitness == best
    (notice,) = [line for line in caplog.messages if "older conventions" in line]
    assert quirk in notice


def test_a_registered_environment_may_be_half_migrated():
    gymnasium.register("Half-v0", "tests.cases.environments:FourValues", max_episode_steps=7)
    assert neuroevo.train("Half-v0", **BRIEF).best_fitness == 7
    del gymnasium.registry["Half-v0"]


def test_one_console_a_process_passes_the_check():
    assert cli_json("check", f"{CASES}/environments.py:OneConsole")["passed"]


def test_wrappers_are_named_again_and_never_imported_from_a_run():
    wrapper = ("--wrapper", f"{PLAIN}:Padded")
    done = cli("train", "CartPole-v1", *wrapper, "--generations", 2, "--workers", 1, "--out", "run")
    assert f"watch run {' '.join(wrapper)}" in done.stdout
    for command in (neuroevo.evaluate, neuroevo.resume):
        with pytest.raises(InputError, match="name it with --wrapper"):
            command("run")
    returns = cli_json("eval", "run", *wrapper, "--episodes", 2, "--workers", 1)["returns"]
    env, agent = plain.Padded(gymnasium.make("CartPole-v1")), neuroevo.load("run")
    assert returns == [play_episode(env, agent, seed) for seed in range(2)]
    assert neuroevo.resume("run", wrappers=[plain.Padded], generations=3).generations == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wrappers": ["ClipAction"]}, "gymnasium.wrappers:ClipAction"),
        ({"wrappers": ["gymnasium.wrappers:TimeLimit"]}, "max_episode_steps"),
        ({"wrappers": [lambda env: None]}, "gave NoneType"),
        ({"shaping": plain.Padded}, "changes the spaces"),
    ],
)
def test_a_wrong_wrapper_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        neuroevo.train("CartPole-v1", **options)


def test_shaping_changes_training_and_not_the_champions_score():
    result = neuroevo.train(plain.Lottery, env_args={"luck": 0}, shaping=plain.Doubled, **BRIEF)
    assert 100 <= float(history(result.run)[-1][2]) <= 102
    assert 0 < result.best_fitness <= 1
    assert neuroevo.evaluate(result.run, plain.Lottery, episodes=4, workers=1).mean_return <= 1
    with pytest.raises(InputError, match="--shaping"):
        neuroevo.resume(result.run, plain.Lottery)


def test_masks_are_obeyed_between_decisions_and_by_exports_and_text_is_left_out(caplog):
    caplog.set_level("INFO")
    result = neuroevo.train(plain.Strict, decision_interval=2, **BRIEF)
    assert "Left out observation['note']" in caplog.text
    neuroevo.export(result.run, "agent.py")
    env, agents = plain.Strict(), [neuroevo.load(result.run), runpy.run_path("agent.py")["Agent"]()]
    (seen, info), over = env.reset(seed=0), False
    while not over:
        (action,) = {agent.act(seen, info) for agent in agents}
        seen, _, over, _, info = env.step(action)


@pytest.mark.parametrize(
    ("space", "size", "inputs"),
    [
        (spaces.Box(0, 255, (64, 64), np.uint8), 16, 256),
        (spaces.Box(0, 255, (64, 64), np.uint8), 32, 1024),
        (spaces.Box(0, 1, (4, 84, 84)), 16, 4 * 14 * 14),
        (spaces.Box(-np.inf, np.inf, (64, 32)), 16, 2048),
        (spaces.Box(0, 1, (50, 20)), 16, 1000),
    ],
)
def test_only_images_shrink(space, size, inputs):
    assert describe_observations(space, size)[0]["size"] == inputs


def test_an_atari_id_needs_no_import_and_keeps_its_own_limit():
    code = (
        "from neuroevo.rollout.environments.environment import *;"
        "pong = Environment(make_spec('ALE/Pong-v5', {}, ()));"
        "print(pong.limit, pong.has_vector_form, pong.look.output_names[1])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["27000", "False", "fire"]


def networks_of(kind):
    if kind == "dense":
        shape = DenseShape.of(4, [5], 3, 2)
        return DenseNetworks.of(np.random.default_rng(0).normal(size=(6, shape.size)), shape)
    search = Neat(NeatSettings(add_node=1.0), 4, 2, 6, 0)
    for _ in range(12):
        search.tell(np.arange(6.0))
    return search.ask()


@pytest.mark.parametrize("kind", ["dense", "sparse"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_batch_plays_each_lane_as_a_single_environment_would(kind, mode):
    environment = Environment(make_spec(f"{PLAIN}:lanes", {"mode": mode}, ()))
    controls = Controls(*UNSCALED, make_decoders(environment.actions, (-1, 1)), 2)
    job = Play(networks_of(kind), np.arange(6), np.array([7]), controls, 40)
    worker = LocalWorker(environment)
    together = worker.do(job._replace(batched=True))[:, 0]
    seed = int(worker.cursor[1])  # Gymnasium gives lane n this seed plus n
    single = LocalWorker(Environment(make_spec("CartPole-v1", {}, ())))
    alone = [
        single.do(job._replace(members=np.array([lane]), seeds=np.array([seed + lane])))[0, 0]
        for lane in range(6)
    ]
    assert together.tolist() == [one.item() for one in alone]
    assert len(set(together["reward"])) > 1


def test_a_native_vector_form_is_used_and_a_seed_still_fixes_the_run():
    one = neuroevo.train("CartPole-v1", out="one", generations=3, keep_going=True, workers=1)
    neuroevo.train("CartPole-v1", out="two", generations=2, keep_going=True, workers=2)
    neuroevo.resume("two", generations=3)
    assert history("one") == history("two")
    assert Run("one").read_settings().population == 129
    assert one.best_fitness > 100


def test_a_vector_environment_of_a_fixed_size_obeys_masks():
    assert neuroevo.train(f"{PLAIN}:three_lanes", **BRIEF).best_fitness > 3


def test_ale_pys_vector_environment_trains_and_repeats():
    options = {"env_args": {"game": "pong", "stack_num": 1}, "max_ticks": 80, "population": 4}
    result = neuroevo.train("ale_py.vector_env:AtariVectorEnv", **options, **BRIEF)
    assert result.frames > 3 * 4 * 80
    assert -2 <= result.best_fitness <= 2


def test_envpool_is_seeded_by_making_it_again():
    pytest.importorskip("envpool")
    options = {"env_args": {"task_id": "CartPole-v1"}, **BRIEF}
    runs = [neuroevo.train("envpool:make_gymnasium", **options).run for _ in range(2)]
    assert history(runs[0]) == history(runs[1])
    assert len(set(neuroevo.evaluate(runs[0], "envpool:make_gymnasium", episodes=30).returns)) > 1
