"""Level styles: learn one from levels, sample levels from it, and blend several into a new one.

A level is read as shapes. A style is a graph with a part for each kind of shape, which counts its
sizes, heights and tiles, and with links that give the probabilities of their relative positions.
"""

from neuroevo.meta.levels.blending import Blend, blend
from neuroevo.meta.levels.sampling import sample, write_levels
from neuroevo.meta.levels.styles import Style, learn, open_style

__all__ = ["Blend", "Style", "blend", "learn", "open_style", "sample", "write_levels"]
