"""What `evolve` finds can be kept and used, and so can what neat-python has found."""

import pickle
import runpy
from pathlib import Path

import neat
import numpy as np
import pytest

import neuroevo
from tests.helpers import CASES, cli

OLD_CONFIG = CASES / "old.cfg"


def closeness(network):
    return -abs(network.activate([1, 2, 0, 0])[0] - 0.5) - abs(network([0, 1, 0, 1])[1] + 0.25)


@pytest.mark.parametrize("algorithm", ["neat", "cma"])
def test_a_result_saves_loads_exports_and_starts_another_search(algorithm, capsys):
    best = neuroevo.evolve(closeness, 4, 2, algorithm=algorithm, generations=5, out="run")
    assert "generation 5" in capsys.readouterr().err
    best.save("best.npz")
    neuroevo.export(best.network, "found.py")
    for source in ("run", "best.npz"):
        assert closeness(neuroevo.load(source)) == best.fitness == best.curve[-1]
    best.network.reset()
    exported = runpy.run_path("found.py")["Agent"]()
    assert exported.act([3, 1, -2, 9]) == pytest.approx(best.network([3, 1, -2, 9]), abs=1e-5)
    for init in (best, "run"):
        later = neuroevo.evolve(closeness, 4, 2, init=init, generations=1, seed=1, progress=False)
        assert later.fitness >= best.fitness - 1e-6
    assert not capsys.readouterr().err
    with pytest.raises(neuroevo.InputError, match="has 4 inputs and 2 outputs, not 3 and 2"):
        neuroevo.evolve(closeness, 3, 2, init=best)


def test_an_evolved_network_plays_a_game_that_fits_it():
    def balance(network):
        leaning = [np.argmax(network([0, 0, angle, angle])) for angle in (-0.1, 0.1)]
        return leaning[1] - leaning[0]

    best = neuroevo.evolve(balance, 4, 2, generations=2, out="run", progress=False)
    assert neuroevo.evaluate(best, "cartpole").mean_return > 8
    neuroevo.watch("run", "cartpole", record="a.gif", seconds=0.2)
    neuroevo.report("run")
    assert "Name it with --env" in Path("report.html").read_text()
    assert "name that with --env" in cli("eval", "run", code=2).stderr
    with pytest.raises(neuroevo.InputError, match="needs 6 and 3"):
        neuroevo.evaluate(best, "Acrobot-v1")
    with pytest.raises(neuroevo.InputError, match="give it to that as `init`"):
        neuroevo.resume("run")


def test_the_recipes_take_the_path_of_a_config_that_neat_python_refuses():
    kinds = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    with pytest.raises(RuntimeError):
        neat.Config(*kinds, neat.DefaultStagnation, str(OLD_CONFIG))
    evaluator = neuroevo.NeatEvaluator("cartpole", normalise=False, workers=1)
    config = evaluator.config(OLD_CONFIG)
    winner = neat.Population(config, seed=0).run(evaluator, 2)
    assert evaluator.agent(neat.DefaultGenome(0), str(OLD_CONFIG)).activate([1] * 4) == [0, 0]
    for kind in (neat.nn.FeedForwardNetwork, neat.nn.RecurrentNetwork):
        network = pickle.loads(pickle.dumps(kind.create(winner, config)))
        agent = evaluator.agent(network)
        for seen in np.random.default_rng(0).normal(size=(3, 4)).astype(np.float32):
            assert agent.activate(seen) == pytest.approx(network.activate(seen.tolist()))
    with pytest.raises(neuroevo.InputError, match="lone DefaultGenome"):
        evaluator.agent(winner)
