"""A generation that is computed again is the one that callbacks saw."""

import shutil
from contextlib import closing

import numpy as np
import pytest

import neuroevo
from neuroevo.runs import past
from neuroevo.runs.folder import Run
from neuroevo.search.neat import strategy
from neuroevo.search.neat.pedigree import COPY, CROSSOVER, FOUNDER, MUTATION, REFLEX
from neuroevo.training.recompute import Recall
from neuroevo.training.reopen import reopen
from neuroevo.view.panels.breeding import family_tree
from tests.helpers import ROOT
from tests.training import strategies
from tests.view.driving import shots_of


def recall(path):
    return closing(Recall(Run(path), reopen(Run(path).task[0])))


@pytest.mark.parametrize("generation", [1, 3])
def test_a_crowds_returns_are_those_of_its_generations_history(won_run, generation):
    with closing(shots_of(won_run.run)) as shots:
        shot = shots.crowd(shots.recall.population(generation), 0)
    columns = Run(won_run.run).history.numbers("best", "mean", "species")
    returns = shot.replay.outcomes["reward"]
    found = returns.max(), returns.mean(), len(set(shot.crowd.species))
    assert found == pytest.approx([column[generation - 1] for column in columns], 1e-12)


@pytest.mark.parametrize(
    ("env", "options", "changes"),
    [
        ("platformer", {}, {"neat": {"add_link": 3}}),
        ("runner", {"algorithm": "es"}, {"es": {"sigma": 0.5}}),
        ("cartpole", {"algorithm": "neat-python"}, {"episodes": 2}),
        ("double-pole", {"algorithm": "cma"}, {}),
        ("Pendulum-v1", {"workers": 1}, {"ars": {"step": 1.0}}),
    ],
)
def test_any_generation_in_any_order_across_a_resume(env, options, changes, monkeypatch):
    monkeypatch.setattr(past, "MOST_PAST", 1)
    seen, common = [], {"population": 12, "validation_episodes": 2, "keep_going": True}
    neuroevo.train(
        env,
        out="run",
        generations=6,
        callbacks=[seen.append],
        checkpoint_seconds=0,
        **common,
        **options,
    )
    neuroevo.resume("run", generations=12, callbacks=[seen.append], **changes)
    assert len(Run("run").past.generations()) == 1
    with recall("run") as memory:
        for generation in (9, 2, 7, 8, 12, 1, 6):
            found = memory.population(generation)
            assert (found.generation, found.notice) == (generation, "")
            assert np.array_equal(found.fitness, seen[generation - 1].fitness)
        assert "generations 1 to 12" in memory.population(13).notice


def test_the_past_stays_within_its_bytes(monkeypatch):
    monkeypatch.setattr(past, "MOST_PAST_BYTES", 1_000_000)
    run = Run(neuroevo.train(generations=40, checkpoint_seconds=0, keep_going=True).run)
    sizes = [file.stat().st_size for file in run.past.folder.iterdir()]
    assert len(sizes) > 1 and sum(sizes) <= 1_000_000


def test_a_generation_that_cannot_be_computed_again_is_never_passed_off():
    neuroevo.train(
        "cartpole", algorithm=strategies.Climber, generations=3, keep_going=True, out="own"
    )
    with recall("own") as memory:
        assert "This is generation 3." in memory.population(1).notice
        assert memory.population(3).notice == ""
    neuroevo.train(generations=4, out="other")
    run = Run("other")
    run.write_settings(run.read_settings().model_copy(update={"seed": 5}))
    with recall("other") as memory:
        assert "generation 5, which was bred but not played" in memory.population(2).notice


def test_every_stored_run_of_0_2_0_shows_a_crowd_under_its_true_number():
    runs = [one.parent for one in (ROOT / "tests/stored/format-1").glob("*/history.csv")]
    assert runs
    for stored in runs:
        with recall(shutil.copytree(stored, stored.name)) as memory:
            found = memory.population(1)
        if found.generation == 1:
            assert found.fitness.max() == Run(stored).history.numbers("best")[0][0]
        else:
            assert f"This is generation {found.generation}" in found.notice


def test_the_parents_shown_are_those_that_bred_the_child(monkeypatch):
    births, breed, add_reflexes = {}, strategy.breed, strategy.add_reflexes

    def note(children, parents_of):
        for child in range(children.size):
            key = len(seen) + 2, children.genes_of(child).tobytes()
            births.setdefault(key, []).append({one.tobytes() for one in parents_of(child)})

    def spy_on_breed(parents, mothers, fathers, *rest):
        children = breed(parents, mothers, fathers, *rest)
        note(
            children,
            lambda at: [parents.genes_of(one) for one in (mothers[at], fathers[at]) if one >= 0],
        )
        return children

    def spy_on_reflexes(genes, *rest):
        made = add_reflexes(genes, *rest)
        note(made[0], lambda _: [genes])
        return made

    seen = []
    with monkeypatch.context() as patch:
        patch.setattr(strategy, "breed", spy_on_breed)
        patch.setattr(strategy, "add_reflexes", spy_on_reflexes)
        neuroevo.train(out="run", generations=6, callbacks=[seen.append], keep_going=True)
    with recall("run") as memory:
        pedigree = memory.pedigree(5)
    shown = [pedigree.birth(pedigree.individual(6, child)) for child in range(150)]
    tree = [one.birth for one in family_tree(pedigree)]
    assert {birth.how for birth in shown} == {COPY, CROSSOVER, MUTATION, REFLEX}
    assert (tree[0].child.fitness, tree[-1].how) == (seen[4].best, FOUNDER)
    for child, _, parents in (birth for birth in shown + tree if birth.parents):
        bred_from = births[child.generation, child.genes.tobytes()]
        assert {one.genes.tobytes() for one in parents} in bred_from
        assert all(one.fitness == seen[one.generation - 1].fitness[one.member] for one in parents)
    standings = pedigree.standings()
    assert {one.number: one.size for one in standings} == seen[4].species
    lived_on = {number for number in seen[5].species if number in seen[4].species}
    assert {one.number for one in standings if one.children} == lived_on


def test_the_textbook_preset_breeds_by_crossover_and_mutation_alone():
    result = neuroevo.train(preset="textbook", generations=20)
    with recall(result.run) as memory:
        pedigree = memory.pedigree(20)
    kinds = [pedigree.birth(pedigree.individual(21, child)).how for child in range(150)]
    assert set(kinds) == {COPY, CROSSOVER, MUTATION}
    assert pedigree.latest.settings.restart_generations == 0
    standings, fitness = pedigree.standings(), pedigree.latest.fitness
    means = [
        (fitness - fitness.min())[
            pedigree.latest.species["number"][pedigree.latest.rows] == one.number
        ].mean()
        * bool(one.children)
        for one in standings
    ]
    bred = [max(one.children - 1, 0) for one in standings]  # beside each champion's copy
    assert bred == pytest.approx(np.array(means) / sum(means) * sum(bred), abs=1)
    with pytest.raises(neuroevo.InputError, match="is for NEAT"):
        neuroevo.train(preset="textbook", algorithm="es")
