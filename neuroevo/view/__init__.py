"""Everything that people look at: the viewer, playing by keyboard, recordings and reports."""

import neuroevo_envs  # noqa: F401  (it silences pygame's greeting, so it has to come first)
