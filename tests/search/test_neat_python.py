import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroevo
from neuroevo.network.activations import ACTIVATIONS, AGGREGATIONS
from neuroevo.search.neat_python.config import DEFAULT_FILE, build_config, read_sections
from neuroevo.search.neat_python.networks import compile_genomes, output_range
from neuroevo.search.neat_python.strategy import NeatPython
from neuroevo_envs.errors import InputError
from tests.helpers import CASES, cli, history
from tests.search.test_neat import outputs_of

TEXT = DEFAULT_FILE.read_text()
WILD = {
    **{"activation_default": "random", "activation_options": " ".join(ACTIVATIONS[:18])},
    **{"aggregation_default": "random", "aggregation_options": " ".join(AGGREGATIONS)},
    **{"node_add_prob": 0.6, "conn_delete_prob": 0.5, "enabled_mutate_rate": 0.2},
    **{"num_hidden": 2, "response_init_stdev": 0.5, "initial_connection": "partial_direct 0.6"},
}


def config_with(text=TEXT, population=12, **changes):
    return build_config(read_sections(text, "my.cfg", changes), "my.cfg", 3, 2, population)


def real_config(**changes):
    """As neat-python itself reads a file."""
    text = TEXT.replace(
        "[NEAT]",
        "[NEAT]\nfitness_criterion = max\nfitness_threshold = 1e9\nno_fitness_termination = False",
    )
    extra = {"num_inputs": 4, "num_outputs": 2, "single_structural_mutation": False} | changes
    lines = "".join(f"\n{key} = {value}" for key, value in extra.items())
    Path("real.cfg").write_text(
        text.replace("[DefaultGenome]", "[DefaultGenome]" + lines).replace(
            "elitism = 1\n", "elitism = 1\nmin_species_size = 2\n"
        )
    )
    parts = (
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
    )
    return neat.Config(*parts, "real.cfg")


def assert_same_outputs(genomes, config, seed):
    kind = (
        neat.nn.FeedForwardNetwork
        if config.genome_config.feed_forward
        else neat.nn.RecurrentNetwork
    )
    seen = (np.random.default_rng(seed).normal(size=(4, 3)) * [[0], [1], [1], [30]]).astype(
        np.float32
    )
    networks = compile_genomes(genomes, config)
    for index, genome in enumerate(genomes):
        theirs = kind.create(genome, config)
        try:
            expected = [theirs.activate(row.tolist()) for row in seen]
        except OverflowError:  # Python raises where compiled code gives infinity
            continue
        np.testing.assert_allclose(
            outputs_of(networks, index, seen), expected, rtol=1e-9, atol=1e-9
        )


@given(st.integers(0, 10_000), st.booleans())
def test_evolved_genomes_give_neat_pythons_outputs(seed, feed_forward):
    strategy = NeatPython(config_with(**WILD, feed_forward=feed_forward), seed)
    for generation in range(8):
        strategy.tell(np.random.default_rng([seed, generation]).random(len(strategy.population)))
    assert_same_outputs(list(strategy.population.values()), strategy.config, seed)


@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("connection", ["unconnected", "full_direct"])
def test_every_activation_with_every_aggregation(feed_forward, connection):
    config = config_with(population=126, feed_forward=feed_forward, initial_connection=connection)
    genomes = list(NeatPython(config, 0).population.values())
    for index, genome in enumerate(genomes):
        for node in genome.nodes.values():
            node.activation, node.aggregation = ACTIVATIONS[index // 7], AGGREGATIONS[index % 7]
    assert_same_outputs(genomes, config, 0)


def test_the_strategy_evolves_exactly_as_a_population_of_neat_python_does():
    def fitness(genome):
        return sum(link.weight for link in genome.connections.values())

    def assign(genomes, config):
        for _, genome in genomes:
            genome.fitness = fitness(genome)

    theirs = neat.Population(real_config(num_inputs=3), seed=4)
    theirs.run(assign, 6)
    outer, ours = random.getstate(), NeatPython(config_with(population=150), 4)
    for _ in range(6):
        ours.tell(np.array([fitness(genome) for genome in ours.population.values()]))
    assert list(map(str, ours.population.values())) == list(map(str, theirs.population.values()))
    assert random.getstate() == outer


def test_another_threads_random_draws_change_nothing():
    def evolved():
        strategy = NeatPython(config_with(population=150), 4)
        for _ in range(6):
            strategy.tell(np.arange(len(strategy.population)))
        return list(map(str, strategy.population.values()))

    alone = evolved()
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(evolved) for _ in range(2)]
        while not all(run.done() for run in runs):
            random.random()
    assert [run.result() for run in runs] == [alone, alone]


def test_a_custom_activation_is_refused_by_name():
    config = config_with()
    config.genome_config.add_activation("tanh", lambda x: x)
    with pytest.raises(InputError, match="custom activation 'tanh'"):
        NeatPython(config, 0).ask()


def test_missing_keys_mean_what_they_meant_in_092():
    config = config_with(activation_default="relu", activation_options="sigmoid")
    assert config.genome_config.single_structural_mutation is False
    assert config.reproduction_config.min_species_size == 2
    assert {genome.nodes[0].activation for genome in NeatPython(config, 0).population.values()} == {
        "relu"
    }
    assert (output_range(config), output_range(config_with())) == ((0, 1), (-1, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("conn_add_prob", "con_add_prob", "no key 'con_add_prob'. Did you mean 'conn_add_prob'"),
        ("num_hidden = 0", "elitism = 1", r"belongs in \[DefaultReproduction\]"),
        ("node_add_prob = 0.1", "", "Missing.*node_add_prob"),
        ("node_add_prob = 0.1", "node_add_prob = 0,1", "node_add_prob.*0,1"),
        ("options = tanh", "options = tanh swish", "activation 'swish'"),
        ("full_direct", "partial", "takes a share"),
        ("[DefaultStagnation]", "[Stagnation]", r"no \[DefaultStagnation\] section"),
        ("[DefaultGenome]", "[phenotype]", "before 0.9"),
        ("# What", "My title\n#", "not a neat-python config"),
    ],
)
def test_a_bad_config_is_explained(old, new, message):
    with pytest.raises(InputError, match=message):
        config_with(TEXT.replace(old, new))


def test_the_population_grows_when_species_need_the_room(caplog):
    strategy = NeatPython(config_with(population=4, compatibility_threshold=0.01, elitism=2), 0)
    strategy.tell(np.array([1, np.nan, np.inf, -np.inf]))
    assert strategy.ask().size == 8
    assert "population grows" in caplog.text


def test_a_config_as_people_save_it_trains_the_same_with_notices(caplog):
    text = TEXT.replace("[NEAT]", "[NEAT]\nfitness_threshold = 3").replace(
        "num_hidden", "num_inputs = 9\nnum_hidden"
    )
    Path("clean.cfg").write_text(text)
    Path("é saved.cfg").write_bytes(("\ufeff" + text.upper().replace("\n", "  \r\n\r\n")).encode())
    runs = [
        neuroevo.train("cartpole", neat_config=name, generations=2, keep_going=True).run
        for name in ("clean.cfg", "é saved.cfg")
    ]
    assert history(runs[0]) == history(runs[1])
    assert "num_inputs = 9; the environment needs 4" in caplog.text
    assert "does not decide" in caplog.text


def test_public_configs_train_or_are_explained(data):
    refused = {}
    for file in sorted((data / "neat-configs").glob("*.cfg")):
        try:
            assert (
                neuroevo.train(
                    "cartpole", neat_config=file, generations=5, keep_going=True
                ).generations
                == 5
            )
        except InputError as error:
            refused[file.name] = str(error)
    assert list(refused) == ["neat-gym-dialect.cfg", "pre-0.9-format.cfg"]
    assert "dialect of neat-gym" in refused["neat-gym-dialect.cfg"]


def test_ones_own_population_takes_our_evaluator_and_gives_an_agent():
    config, evaluator = real_config(), neuroevo.NeatEvaluator("cartpole")
    winner = neat.Population(config, seed=1).run(evaluator, 5)
    evaluator.agent(winner, config).save("winner.npz")
    assert winner.fitness == 500
    assert neuroevo.evaluate("winner.npz").mean_return > 200
    with pytest.raises(InputError, match="num_inputs = 4"):
        evaluator.agent(winner, real_config(num_inputs=5))


def test_a_vague_initial_connection_is_mentioned_once():
    words = ["--neat-config", CASES / "hidden-full.cfg", "--generations", 2]
    assert cli("train", "cartpole", *words).stderr.count("initial_connection") == 1


def test_time_constants_are_not_ignored():
    with pytest.raises(InputError, match="continuous-time networks"):
        neuroevo.train("cartpole", neat_config=CASES / "ctrnn.cfg")


def test_a_population_of_many_species_is_shown_and_bounded():
    words = ["--neat-config", CASES / "many-species.cfg", "--keep-going", "--generations", 12]
    assert "population 90" in cli("train", "cartpole", *words, "--out", "run").stderr
    assert max(int(row[4]) for row in history("run")[1:]) == 3 * 30
