import runpy
from pathlib import Path
from xml.etree import ElementTree

import cmaes
import gymnasium
import numpy as np
import pytest

import neuroevo
from neuroevo import InputError
from neuroevo.rollout.evaluator import Evaluator
from neuroevo.runs.folder import Run
from neuroevo.search.cma.strategy import Cma
from neuroevo.search.neat.genomes import Genomes
from neuroevo.search.neat.phenotype import to_networks
from neuroevo.search.neat.transcription import genes_of
from neuroevo.search.registry import Brief
from neuroevo.settings import Settings
from tests.helpers import cli, cli_json, history, play_episode
from tests.search.test_neat import grown
from tests.training import strategies

FILE = strategies.__file__
SMALL = {"population": 12, "keep_going": True, "validation_episodes": 10}


@pytest.mark.parametrize(
    ("algorithm", "shape"),
    [
        ("es", {"hidden": 0}),
        ("es", {"hidden": [5, 20, 3], "memory": 2}),
        ("cma", {"hidden": 7, "memory": 7}),
        (strategies.Climber, {"hidden": [33, 2]}),
    ],
)
def test_any_fixed_network_plays_alike_everywhere_and_is_drawn(algorithm, shape):
    run = neuroevo.train("cartpole", algorithm=algorithm, es=shape, generations=5, **SMALL).run
    agent, env = neuroevo.load(run), gymnasium.make("neuroevo/CartPole-v0")
    for suffix in ("py", "svg"):
        neuroevo.export(run, f"player.{suffix}")
    exported = runpy.run_path("player.py")["Agent"]()
    returns = neuroevo.evaluate(run, episodes=3).returns
    for player in (agent, exported):
        assert [play_episode(env, player, seed) for seed in range(3)] == returns
    assert agent.network.extent(0)[0] == np.sum(shape["hidden"])
    assert len(agent.network.graph(4).weights) == agent.network.extent(0)[1]
    assert ElementTree.parse("player.svg").findall("{*}path")
    neuroevo.watch(run, record="replay.gif", seconds=0.1)


def test_a_presets_memory_gives_way_to_a_linear_policy():
    run = neuroevo.train("runner", algorithm="es", es={"hidden": 0}, generations=1, **SMALL).run
    assert neuroevo.load(run).network.shape.memory == 0
    with pytest.raises(InputError, match="memory cannot exceed"):
        neuroevo.train("cartpole", algorithm="es", es={"hidden": 0, "memory": 1})
    with pytest.raises(InputError, match="hidden' cannot be -1"):
        neuroevo.train("cartpole", es={"hidden": -1})


@pytest.mark.parametrize("most_full", [200, 0])
def test_cma_follows_its_library_and_resumes_exactly(most_full):
    own = {"cma": {"most_full": most_full}, "es": {"hidden": 0}, "population": 9}
    ours = Cma(Brief(3, 2), Settings(**own))
    theirs = (cmaes.CMA if most_full else cmaes.SepCMA)(np.zeros(8), 0.5, population_size=8)
    for _ in range(40):
        vectors = ours.ask().weights[:, :8].astype(float)
        losses = ((vectors - 1) ** 2).sum(axis=1)
        ours.tell(-losses)
        theirs.tell(list(zip(vectors[1:], losses[1:], strict=True)))
    assert ours.ask().weights[0, :8] == pytest.approx(theirs.mean, abs=1e-3)
    assert theirs.mean == pytest.approx(1, abs=0.2)

    options = {
        "algorithm": "cma",
        "cma": {"most_full": most_full, "restart_generations": 4},
        **SMALL,
    }
    straight = neuroevo.train("double-pole", generations=30, workers=1, **options)
    neuroevo.train("double-pole", generations=13, out="run", **options)
    neuroevo.resume("run", generations=30)
    assert history("run") == history(straight.run)


@pytest.mark.parametrize("velocities", [True, False])
def test_cma_solves_the_double_pole(velocities):
    options = {"env_args": {"velocities": velocities}, "generations": 5000}
    assert neuroevo.train("double-pole", algorithm="cma", **options).solved


def test_an_own_strategy_resumes_exactly_even_after_it_was_asked(monkeypatch):
    straight = neuroevo.train(algorithm=strategies.Resumable, generations=8, **SMALL)
    run = Evaluator.run

    def interrupted(self, job, activity):
        if activity == "Generation 4":
            raise KeyboardInterrupt
        return run(self, job, activity)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Evaluator, "run", interrupted)
        neuroevo.train(algorithm=f"{FILE}:Resumable", out="run", generations=8, **SMALL)
    assert "--algorithm" in cli("resume", "run", code=2).stderr
    said = cli("resume", "run", "--algorithm", f"{FILE}:Resumable", "--generations", 8).stdout
    assert f"--algorithm {FILE}:Resumable" in said
    assert history("run") == history(straight.run)


def test_an_own_strategys_run_opens_without_its_code(monkeypatch):
    monkeypatch.setattr("neuroevo.view.reports.report.RECORDED_SECONDS", 0.1)
    Path("mine.py").write_text(Path(FILE).read_text("utf-8"))
    run = neuroevo.train(algorithm="mine.py:Climber", generations=3, **SMALL).run
    with pytest.raises(InputError, match="cannot be resumed"):
        neuroevo.resume(run, algorithm="mine.py:Climber", generations=5)
    Path("mine.py").write_text("raise SystemExit")
    neuroevo.report(run)
    assert "12 players of generation 3" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ("cmaes", "Did you mean 'cma'"),
        (f"{FILE}:Climbr", "Did you mean '.*strategies.py:Climber'"),
        ("nothing.py:Mine", "does not exist"),
        (strategies.Transposed, r"\(150, 114\), but gave the shape \(114, 150\)"),
        (strategies.Unstorable, "not a Generator"),
        (lambda: None, r"\(size, population, seed\)"),
        (lambda size, population, seed: 0, "no method 'ask'"),
    ],
)
def test_a_bad_strategy_is_refused_before_anything_is_written(algorithm, message):
    with pytest.raises(InputError, match=message):
        neuroevo.train("cartpole", algorithm=algorithm)
    assert not list(Path().iterdir())


def test_evolve_takes_them_too():
    for algorithm in ("cma", strategies.Climber):
        options = {"algorithm": algorithm, "threshold": -0.05, "generations": 200}
        assert neuroevo.evolve(lambda net: -abs(net([1.0])[0] - 0.5), 1, 1, **options).solved


@pytest.mark.parametrize("seed", range(12))
def test_a_grown_network_is_written_as_a_genome_that_gives_it_again(seed):
    neat = grown(seed)
    networks = neat.ask()
    genomes = Genomes.of(
        [genes_of(networks.select([one]), neat.ports) for one in range(networks.size)]
    )
    checked = Genomes.from_stored(genomes._asdict(), neat.ports)
    assert np.array_equal(to_networks(checked, neat.ports).digests(), networks.digests())


def test_a_run_starts_from_an_agent_also_on_other_levels(won_run):
    again = cli_json("train", "--init", won_run.run)
    assert (again["generations"], again["solved"]) == (1, True)
    elsewhere = neuroevo.evaluate(won_run.run, levels="treetop-2").mean_return
    first = []
    neuroevo.train(init=won_run.run, levels="treetop-2", generations=1, callbacks=[first.append])
    assert first[0].fitness[0] == elsewhere


@pytest.mark.parametrize("algorithm", [None, "cma", strategies.Resumable])
def test_fixed_layers_go_on_with_their_shape_and_scaling(algorithm):
    options = {"es": {"hidden": [6, 3], "memory": 2}, "decision_interval": 2, "seed": 3}
    old = neuroevo.load(neuroevo.train("cartpole", algorithm="es", generations=9, **options).run)
    first = []
    run = neuroevo.train(init=old, algorithm=algorithm, generations=1, callbacks=[first.append]).run
    new, start = neuroevo.load(run), first[0].candidates.select([0])
    assert np.array_equal(start.to_arrays()["weights"], old.network.to_arrays()["weights"])
    assert (new.decision_interval, new.scale.tolist()) == (2, old.scale.tolist())
    assert (
        neuroevo.resume(run, algorithm=algorithm, generations=2, keep_going=True).generations == 2
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": "runner"}, "does not fit"),
        ({"env_args": {"view": "channels"}}, "does not fit"),
        ({"algorithm": "es"}, "Use --algorithm neat"),
        ({"algorithm": "neat-python"}, "Leave out --init"),
    ],
)
def test_an_agent_that_does_not_fit_is_refused(won_run, options, message):
    with pytest.raises(InputError, match=message):
        neuroevo.train(init=won_run.run, **options)
    assert not list(Path().iterdir())


def test_a_users_game_keeps_its_own_settings():
    from dataclasses import replace

    from neuroevo_envs.platformer import platformer

    own = {"population": 7, "by_algorithm": {"neat": {"neat": {"add_link": 3}}}}
    run = neuroevo.train(lambda: replace(platformer(), settings=own), generations=1).run
    settings = Run(run).read_settings()
    assert (settings.population, settings.neat.add_link, settings.decision_interval) == (7, 3, 4)
