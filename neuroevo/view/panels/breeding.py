"""The breeding view: a generation's species, one birth, and the best player's family tree."""

from typing import NamedTuple

import numpy as np
import pygame
from pygame import FRect, Vector2

from neuroevo.rollout.achievements import figure
from neuroevo.rollout.environments.environment import Environment
from neuroevo.search.neat.pedigree import CROSSOVER, UNKNOWN, Birth, Pedigree, Standing
from neuroevo.search.strategy import best_of
from neuroevo.view.gui import style
from neuroevo.view.gui.canvas import Pen
from neuroevo.view.panels.genes import Inheritance
from neuroevo.view.panels.layout import MARGIN

SPECIES = FRect(MARGIN, 54, 392, 626)
BIRTH = FRect(SPECIES.right + 12, 54, 844, 396)
TREE = FRect(BIRTH.left, BIRTH.bottom + 10, BIRTH.width, SPECIES.bottom - BIRTH.bottom - 10)
MOST_SPECIES, MOST_MEMBERS = 20, 40  # that are drawn
TREE_COLUMNS, TREE_ROWS = 7, 4
BOX = Vector2(56, 32)
CANDIDATES = 200  # children among which a telling one is looked for


class Ancestor(NamedTuple):
    birth: Birth
    column: int  # births before the best player's
    row: int
    child: int | None  # its index in the tree


def family_tree(pedigree: Pedigree) -> list[Ancestor]:
    """Mothers stay in their child's row. Fathers get a new one, the nearest first."""
    best = pedigree.individual(pedigree.generation, best_of(pedigree.latest.fitness))
    tree = [Ancestor(pedigree.origin(best), 0, 0, None)]
    rows = 1
    for index, (birth, column, row, _) in enumerate(tree):  # which grows meanwhile
        for is_father, parent in enumerate(birth.parents * (column < TREE_COLUMNS - 1)):
            if rows + is_father <= TREE_ROWS:
                tree.append(
                    Ancestor(pedigree.origin(parent), column + 1, (row, rows)[is_father], index)
                )
                rows += is_father
    return tree


class BreedingView:
    def __init__(self, pedigree: Pedigree, environment: Environment) -> None:
        self.pedigree = pedigree
        self._environment = environment
        self.standings = pedigree.standings()
        self.tree = family_tree(pedigree)
        self._colours = style.species_colours(one.number for one in self.standings)
        self._mouse = Vector2(-1, -1)
        children = range(min(pedigree.latest.children.size, CANDIDATES))
        self.show_child(max(children, key=lambda index: _interest(self._birth_of(index))))

    def show_child(self, index: int) -> None:
        self._child = index % self.pedigree.latest.children.size
        self.inheritance = Inheritance(self._birth_of(self._child), self._environment)

    def handle(self, event: pygame.event.Event) -> None:
        self._mouse = Vector2(getattr(event, "pos", self._mouse))
        if event.type == pygame.KEYDOWN and event.key in (pygame.K_LEFT, pygame.K_RIGHT):
            self.show_child(self._child + (1 if event.key == pygame.K_RIGHT else -1))
        for ancestor in self.tree * (event.type == pygame.MOUSEBUTTONDOWN):
            if box_of(ancestor).collidepoint(self._mouse):
                self.inheritance = Inheritance(ancestor.birth, self._environment)

    def draw(self, pen: Pen) -> None:
        pedigree = self.pedigree
        pen.write(
            f"How generation {pedigree.generation:,} breeds", 20, bold=True, topleft=(MARGIN, 6)
        )
        pen.write(self._environment.spec.subject, 12, style.DIM, room=800, topleft=(MARGIN, 33))
        figures = {
            "networks": f"{pedigree.latest.genomes.size:,}",
            "species": str(len(self.standings)),
        }
        pen.figures(figures | {"best score": figure(self.standings[0].best)}, BIRTH.right, 9)
        self._draw_species(pen)
        self._draw_tree(pen)
        self.inheritance.draw(pen, BIRTH, self._mouse)

    def _birth_of(self, index: int) -> Birth:
        return self.pedigree.birth(self.pedigree.individual(self.pedigree.generation + 1, index))

    def _draw_species(self, pen: Pen) -> None:
        pen.panel(SPECIES, "1. Species, best first")
        inner = SPECIES.inflate(-28, -70)
        latest = self.pedigree.latest
        words = "Similar networks form a species. Its best members breed (●), "
        words += "and the rest are culled (○)."
        if latest.matings is None:
            words += " Progress has stalled, so this time all start afresh."
        elif latest.scouts:
            count = len(latest.scouts.mothers)
            words += f" {count:,} more children come from the frontier, "
            words += "which keeps the best player at each place."
        top = pen.paragraph(words, inner) + 8
        for name, x in (("members", 46), ("best", 252), ("children", inner.width - 48)):
            pen.write(name, 11, style.DIM, topleft=(inner.left + x, top))
        shown = self.standings[:MOST_SPECIES]
        height = min(44, (SPECIES.bottom - top - 42) / len(shown))
        for index, standing in enumerate(shown):
            self._draw_standing(
                pen, standing, FRect(inner.left, top + 18 + index * height, inner.width, height)
            )
        if more := len(self.standings) - len(shown):
            pen.write(
                f"and {more} more", 11, style.DIM, bottomleft=(inner.left, SPECIES.bottom - 6)
            )

    def _draw_standing(self, pen: Pen, standing: Standing, row: FRect) -> None:
        colour = self._colours[standing.number]
        latest = self.pedigree.latest
        pen.line(style.LINE, row.topleft, row.topright)
        pen.write(f"#{standing.number}", 12, style.TEXT, True, 44, midleft=row.midleft)
        count = min(standing.size, MOST_MEMBERS)
        breeders = np.ceil(standing.breeders * count / standing.size)
        lines = 1 + (count > 20)
        for member in range(count):
            centre = (
                row.left + 50 + 8.5 * (member % 20),
                row.centery + 9 * (member // 20 - (lines - 1) / 2),
            )
            pen.circle(colour, centre, 3.5, 0 if member < breeders else 1)
        pen.write(
            f"{standing.size:,}",
            11,
            style.DIM,
            midleft=(row.left + 49 + 8.5 * min(count, 20), row.centery),
        )
        pen.write(figure(standing.best), 12, room=52, midleft=(row.left + 252, row.centery))
        if standing.children or latest.matings is None:
            pen.write(f"{standing.children:,}", 12, bold=True, midright=row.midright)
        else:
            why = "stale" if standing.stale >= latest.settings.stale_generations else "worst"
            pen.write("dropped:", 10, style.NEGATIVE, bottomright=row.midright)
            pen.write(why, 10, style.NEGATIVE, topright=row.move(0, -1).midright)

    def _draw_tree(self, pen: Pen) -> None:
        pen.panel(TREE, "3. The family tree of this generation's best")
        words = (
            "Each box is an ancestor, with its generation and score. Mothers stand above fathers."
        )
        pen.write(words, 12, style.DIM, topleft=TREE.move(14, 32).topleft)
        for ancestor in self.tree[1:]:
            start, end = box_of(ancestor).midright, box_of(self.tree[ancestor.child or 0]).midleft
            pen.line(style.DIM, start, (start[0] + 5, start[1]), (start[0] + 5, end[1]), end)
        for ancestor in self.tree:
            child, how, parents = ancestor.birth
            box = box_of(ancestor)
            pen.rect(style.LINE, box, 6)
            if ancestor.birth is self.inheritance.birth or box.collidepoint(self._mouse):
                pen.rect(style.TEXT, box, 6, 1.5)
            born = "earlier" if child.generation is None else f"gen {child.generation:,}"
            pen.write(born, 10, style.DIM, room=BOX.x, midtop=box.move(0, 2).midtop)
            if child.fitness is not None:
                ink = style.TEXT if ancestor.column else style.ACCENT
                pen.write(
                    figure(child.fitness), 12, ink, True, BOX.x, midbottom=box.move(0, -2).midbottom
                )
            is_leaf = all(self.tree[one.child or 0] is not ancestor for one in self.tree[1:])
            words = "…" if how == UNKNOWN or (parents and is_leaf) else how
            anchor = {"midright" if is_leaf else "bottomright": box.move(-3, 0).midleft}
            pen.write(words, 10, style.DIM, False, 60, **anchor)


def box_of(ancestor: Ancestor) -> FRect:
    x = TREE.right - 14 - BOX.x - 117 * ancestor.column
    return FRect((x, TREE.top + 60 + 39 * ancestor.row), BOX)


def _interest(birth: Birth) -> tuple[bool, int]:
    """A child that has something from each of two parents, and something new."""
    if birth.how != CROSSOVER:
        return False, len(birth.parents) and len(birth.child.genes) - len(birth.parents[0].genes)
    child, mother, father = (dict(one.genes.tolist()) for one in (birth.child, *birth.parents))
    fathers = sum(weight == father.get(link) != mother.get(link) for link, weight in child.items())
    new = child.keys() - mother.keys()
    unshared = father.keys() ^ mother.keys()
    return True, (1 + min(len(new), 2)) * (1 + min(fathers, 4)) * (1 + min(len(unshared), 3))
