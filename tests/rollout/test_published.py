"""Environments as they are published: their masks, spaces, rewards, windows and names."""

import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.network.policy.masks import mask_of_outputs, obeys, read_mask
from neuroevo.network.policy.policy import allowed_action
from neuroevo.network.policy.spaces import count_outputs, describe_actions, make_decoders, unflatten
from neuroevo.network.policy.stored_spaces import check_layouts
from neuroevo.rollout.environments.environment import Environment, make_spec
from neuroevo_envs.errors import InputError
from tests.cases import published
from tests.helpers import CASES, cli, play_episode

PUBLISHED, STATEFUL = f"{CASES}/published.py", f"{CASES}/stateful.py"
BRIEF = {"generations": 3, "workers": 1, "validation_episodes": 4, "test_episodes": 10}


def agents_of(result):
    neuroevo.export(result.run, "agent.py")
    return neuroevo.load(result.run), runpy.run_path("agent.py")["Agent"]()


@pytest.mark.parametrize("name", ["MaskInInfo", "MaskByMethod", "MaskInObservation"])
def test_each_form_of_mask_is_obeyed_in_training_and_by_exports(name):
    records = []
    result = neuroevo.train(f"{PUBLISHED}:{name}", callbacks=[records.append], **BRIEF)
    assert result.best_fitness == records[0].fitness.min() == 6
    for agent in agents_of(result):
        env = getattr(published, name)()
        seen, info = env.reset()
        for _ in range(6):
            info = {"action_mask": env.action_masks()} if name == "MaskByMethod" else info
            seen, reward, _, _, info = env.step(agent.act(seen, info))
            assert reward == 1


@pytest.mark.parametrize(
    ("env", "args"),
    [
        (f"{PUBLISHED}:picks", {"mode": "Disabled"}),
        (f"{PUBLISHED}:picks", {"mode": "SameStep"}),
        (f"{STATEFUL}:shelves", {"form": "method", "mode": "Disabled"}),
        (f"{STATEFUL}:shelves", {"form": "observation", "mode": "SameStep"}),
    ],
)
def test_no_lane_gets_a_forbidden_action(env, args):
    assert neuroevo.train(env, env_args=args, **BRIEF).best_fitness > 3


@pytest.mark.parametrize("env", [f"{PUBLISHED}:Cards", f"{STATEFUL}:Panel"])
def test_a_slip_never_breaks_a_mask(env):
    assert neuroevo.train(env, sticky=0.5, **BRIEF).best_fitness > 2


@st.composite
def masked_spaces(draw, depth=2):
    """A space, and a mask in Gymnasium's form that allows exactly one of its actions."""
    kind = draw(st.integers(0, 5 if depth else 3))
    if kind == 0:
        space = spaces.Discrete(draw(st.integers(1, 4)), start=draw(st.integers(-2, 2)))
        return space, np.eye(space.n, dtype=np.int8)[draw(st.integers(0, int(space.n) - 1))]
    if kind == 1:
        rows = draw(
            st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=1, max_size=2)
        )
        mask = [
            [np.eye(n, dtype=np.int8)[draw(st.integers(0, n - 1))] for n in row] for row in rows
        ]
        return spaces.MultiDiscrete(rows), tuple(map(tuple, mask))
    if kind == 2:
        forced = np.array(draw(st.lists(st.integers(0, 1), min_size=1, max_size=3)), np.int8)
        return spaces.MultiBinary(len(forced)), forced
    if kind == 3:
        return spaces.Box(0.5, 0.5, (2,)), None
    parts, masks = zip(
        *draw(st.lists(masked_spaces(depth - 1), min_size=1, max_size=3)), strict=True
    )
    if kind == 4:
        return spaces.Tuple(parts), masks
    return spaces.Dict(dict(zip("cab", parts, strict=False))), dict(zip("cab", masks, strict=False))


@pytest.mark.filterwarnings("ignore:.*are equal")
@given(masked_spaces(), st.sampled_from([-5.0, 5.0, np.nan]))
def test_a_mask_allows_what_gymnasium_would_sample(pair, output):
    space, given_mask = pair
    seen = [{"path": [], "kind": "values", "size": 1}]
    actions = check_layouts(seen, describe_actions(space))[1]
    outputs = np.full(count_outputs(actions), output)
    mask = mask_of_outputs(actions, given_mask)
    action = unflatten(actions, allowed_action(make_decoders(actions, (-1, 1)), outputs, mask))
    expected = space.sample(given_mask)
    assert action in space
    assert np.array_equal(spaces.flatten(space, action), spaces.flatten(space, expected))
    assert obeys(actions, mask, expected)


@pytest.mark.parametrize(
    ("mask", "when_high", "when_low"),
    [
        (np.array([0, 1, 2], np.int8), [0, 1, 1], [0, 1, 0]),
        (np.array([False, True, True]), [0, 1, 1], [0, 0, 0]),
        ([True, False, False, True, True, True], [0, 1, 1], [0, 1, 0]),  # sb3-contrib's pairs
    ],
)
def test_masks_of_switches(mask, when_high, when_low):
    actions = describe_actions(spaces.MultiBinary(3))
    mask, decoders = read_mask(actions, {"action_mask": mask}), make_decoders(actions, (-1, 1))
    found = [allowed_action(decoders, np.full(3, one), mask).tolist() for one in (1.0, -1.0)]
    assert found == [when_high, when_low]


@pytest.mark.parametrize(("name", "least"), [("ChoiceAndDial", 17), ("DictAct", 0.4)])
def test_tuple_and_dict_actions_train_play_and_export(name, least):
    result = neuroevo.train(f"{PUBLISHED}:{name}", **BRIEF | {"generations": 30})
    for agent in agents_of(result):
        returns = [play_episode(getattr(published, name)(), agent, seed) for seed in range(10)]
        assert np.mean(returns) == pytest.approx(result.best_fitness) and np.mean(returns) > least
    neuroevo.watch(result.run, f"{PUBLISHED}:{name}", record="run.gif", seconds=0.1)


def test_tuple_actions_train_in_a_vector_environment():
    def lanes(num_envs):
        return gymnasium.vector.SyncVectorEnv([published.ChoiceAndDial] * num_envs)

    assert neuroevo.train(lanes, **BRIEF | {"generations": 15}).best_fitness > 15


def test_a_reward_must_be_one_number_once_it_has_passed_the_wrappers():
    env = f"{PUBLISHED}:TwoRewards"
    assert "must be one number" in cli("train", env, "--out", "run", code=2).stderr
    assert not Path("run").exists()
    assert neuroevo.train(env, wrappers=[f"{PUBLISHED}:AddRewards"], **BRIEF).best_fitness > 10


@pytest.mark.parametrize("wrappers", [[], ["gymnasium.wrappers:FlattenObservation"]])
def test_spaces_are_read_after_the_first_reset(wrappers):
    action, observation = (
        Environment(make_spec(f"{PUBLISHED}:{name}", {}, (), wrappers=wrappers))
        for name in ("LateAction", "LateObservation")
    )
    assert (action.actions["kind"], observation.inputs) == ("amounts", 3)


@pytest.mark.parametrize("name", ["LateAction", "LateObservation", "WindowByDefault"])
def test_late_spaces_and_a_window_by_default_train(name):
    assert neuroevo.train(f"{PUBLISHED}:{name}", **BRIEF | {"generations": 25}).best_fitness > 17


def test_a_window_that_a_function_asks_for_stays_shut_too():
    with Environment(
        make_spec("x:y", {}, ()), lambda: published.WindowByDefault("human")
    ).make() as env:
        assert env.render_mode == "rgb_array"


def test_a_compiled_game_has_a_time_limit_for_wrappers_to_read():
    wrappers = ["gymnasium.wrappers:TimeAwareObservation"]
    result = neuroevo.train("cartpole", wrappers=wrappers, **BRIEF)
    assert (neuroevo.load(result.run).inputs, result.threshold) == (5, 475)


def test_ids_that_are_registered_late_are_found(monkeypatch):
    assert neuroevo.train(f"{CASES}/late_register.py:Tiny/Pole-v0", **BRIEF).best_fitness <= 50
    del gymnasium.registry["Tiny/Pole-v0"]
    # A package that declares the function, as MinAtar does.
    Path("tiny-1.dist-info").mkdir()
    Path("tiny-1.dist-info/METADATA").write_text("Name: tiny\nVersion: 1")
    declared = "[gymnasium.envs]\nTiny = tests.cases.late_register:register_envs"
    Path("tiny-1.dist-info/entry_points.txt").write_text(declared)
    monkeypatch.syspath_prepend(".")
    assert Environment(make_spec("Tiny/Pole-v0", {}, ())).limit == 50
    del gymnasium.registry["Tiny/Pole-v0"]


def test_every_hint_can_be_pasted():
    Path("car.py").write_text(
        "from tests.cases.published import Aim as Base, gymnasium\n"
        "class Car: ...\nclass CarEnv(Base): ...\ndel Base\n"
        "def on_road(x): ...\ndef make(): return CarEnv()\ndef main(): CarEnv()\n"
    )
    hints = set()
    for name in ("car.py", "car.py:Carenv", "car.py:Truck"):
        with pytest.raises(InputError) as refusal:
            Environment(make_spec(name, {}, ()))
        hints |= set(re.findall(r"car\.py:\w+", str(refusal.value).partition("'. ")[2]))
    assert hints == {"car.py:CarEnv", "car.py:make"}
    assert [Environment(make_spec(hint, {}, ())).inputs for hint in hints] == [1, 1]
    Path("plain.py").write_text("class Car: ...\ndef main(): Car()\n")
    with pytest.raises(InputError, match="has no environment"):
        Environment(make_spec("plain.py", {}, ()))


@pytest.mark.parametrize("options", [{"env_args": {"max_episode_steps": 260}}, {"max_ticks": 260}])
def test_a_vector_environments_own_limit_gives_way(options):
    records = []
    result = neuroevo.train(
        f"{STATEFUL}:limited_lanes", callbacks=[records.append], population=3, **BRIEF, **options
    )
    assert records[0].fitness.min() == -260 <= result.best_fitness < -200


def test_envpools_limit_gives_way_too():
    pytest.importorskip("envpool")
    args = {"task_id": "MountainCar-v0", "max_episode_steps": 260}
    assert (
        neuroevo.train("envpool:make_gymnasium", env_args=args, population=3, **BRIEF).best_fitness
        == -260
    )


def test_ale_pys_vector_environment_pays_the_games_own_score_on_the_threads_given():
    environment = Environment(
        make_spec("ale_py.vector_env:AtariVectorEnv", {"game": "ms_pacman"}, ())
    )
    with environment.make() as env:
        env.reset(seed=0)
        assert max(env.step(3)[1] for _ in range(120)) == 10  # a dot

    def lanes(num_envs, num_threads=0):
        Path(f"threads-{num_threads}").touch()
        return gymnasium.make_vec("CartPole-v1", num_envs)

    neuroevo.train(lanes, **BRIEF)
    assert [path.name for path in Path().glob("threads-*")] == ["threads-1"]


def test_sticky_says_when_it_adds_to_ales_own_slips(caplog):
    for chance in (0, 0.25):
        args = {"obs_type": "ram", "repeat_action_probability": chance}
        Environment(make_spec("ALE/Pong-v5", args, (), sticky=0.1)).announce_double_slips()
        assert ("of its own, with a chance of 0.25" in caplog.text) == bool(chance)
