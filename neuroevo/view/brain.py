"""Draws a network at work: what it sees, which nodes fire, and which buttons it presses."""

import numpy as np
import pygame

from neuroevo.network.controls import CHOICE, SWITCH
from neuroevo.view.diagram import BUTTON_WIDTH, Diagram, strongest
from neuroevo.view.style import (
    ACCENT,
    BACKGROUND,
    DIM,
    LINE,
    NEGATIVE,
    PANEL,
    POSITIVE,
    TEXT,
    write,
)

# However large the network is, only its strongest links show, and only the busiest light up.
RESTING_LINKS, BUSY_LINKS = 120, 36
QUIET = 0.01


class BrainView:
    def __init__(self, diagram: Diagram, decoders: np.ndarray, size: tuple[int, int]) -> None:
        self._diagram, self._decoders = diagram, decoders
        self._resting = pygame.Surface(size)
        self._resting.fill(PANEL)
        self._into_outputs = np.isin(diagram.graph.targets, diagram.graph.outputs)
        for link in self._strongest(np.abs(diagram.graph.weights), RESTING_LINKS):
            self._draw_link(self._resting, link, 0.2)
        for title, x, y in diagram.titles:
            write(self._resting, title, 11, DIM, topleft=(x, y))
        for index, name in enumerate(diagram.input_names):
            x, y = diagram.places[diagram.cells + index]
            write(self._resting, name, 11, TEXT, midright=(x - 11, y))

    def draw(
        self, surface: pygame.Surface, inputs: np.ndarray, nodes: np.ndarray, action: np.ndarray
    ) -> None:
        diagram, graph = self._diagram, self._diagram.graph
        values = np.nan_to_num(np.concatenate([inputs, nodes])).clip(-1, 1)
        lit = np.concatenate(
            [
                values[: graph.inputs].reshape(-1, diagram.shown_inputs).sum(axis=0),
                values[diagram.shown_inputs :],
            ]
        )
        side = diagram.cell_size
        surface.blit(self._resting)
        squares = (diagram.places[: diagram.cells] - side / 2).tolist()
        for (x, y), value in zip(squares, lit.tolist(), strict=False):
            colour = _glow(value, "#c9d3f0") if value else BACKGROUND
            surface.fill(colour, (x, y, max(side - 1, 1), max(side - 1, 1)))
        if diagram.own_cell is not None:
            corner = diagram.places[diagram.own_cell] - side / 2
            pygame.draw.rect(surface, ACCENT, (*corner, side - 1, side - 1), 1)
        traffic = np.abs(graph.weights * values[graph.sources])
        for link in self._strongest(traffic * (traffic > QUIET), BUSY_LINKS):
            self._draw_link(surface, link, 0.35 + 0.65 * min(1.0, float(traffic[link])))
        for node in (*range(diagram.cells, diagram.shown_inputs), *diagram.hidden):
            radius = diagram.radius if node >= graph.inputs else 6
            pygame.draw.aacircle(surface, DIM, diagram.places[node], radius)
            pygame.draw.aacircle(
                surface, _glow(lit[node], ACCENT), diagram.places[node], radius - 1
            )
        self._draw_buttons(surface, action)

    def _strongest(self, strengths: np.ndarray, count: int) -> np.ndarray:
        """Links into outputs get their own share, or a wide first layer would crowd them out."""
        last = strongest(strengths * self._into_outputs, count // 2)
        return np.concatenate([strongest(strengths * ~self._into_outputs, count - len(last)), last])

    def _draw_link(self, surface: pygame.Surface, link: int, strength: float) -> None:
        graph, places = self._diagram.graph, self._diagram.places
        colour = pygame.Color(PANEL).lerp(
            POSITIVE if graph.weights[link] > 0 else NEGATIVE, strength
        )
        start, end = places[graph.sources[link]], places[graph.targets[link]]
        if graph.sources[link] == graph.targets[link]:
            radius = self._diagram.radius
            pygame.draw.aacircle(
                surface, colour, (start[0] - radius, start[1] - radius / 2), radius, 1
            )
        else:
            pygame.draw.aaline(surface, colour, start, end)

    def _draw_buttons(self, surface: pygame.Surface, action: np.ndarray) -> None:
        diagram = self._diagram
        pressed: list[bool | None] = []
        for decoder, value in zip(self._decoders, action, strict=True):
            if decoder["kind"] == CHOICE:
                pressed += [value == decoder["low"] + index for index in range(decoder["outputs"])]
            else:
                pressed.append(bool(value) if decoder["kind"] == SWITCH else None)
        height = min(28, surface.get_height() // len(pressed) - 1)
        for index, (name, on) in enumerate(zip(diagram.output_names, pressed, strict=True)):
            area = pygame.Rect(0, 0, BUTTON_WIDTH, max(height, 1))
            area.midleft = diagram.places[diagram.graph.outputs[index]]
            pygame.draw.rect(surface, ACCENT if on else LINE, area, border_radius=7)
            if height >= 12:
                words = f"{action[index]:+.2f}" if on is None else name
                write(surface, words, 12, BACKGROUND if on else TEXT, True, center=area.center)


def _glow(value: float, bright: str) -> pygame.Color:
    return pygame.Color(BACKGROUND).lerp(bright if value > 0 else NEGATIVE, abs(value) ** 0.7)
