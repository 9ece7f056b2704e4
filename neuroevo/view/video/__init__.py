"""Moving pictures without a window: a `recording` of one episode, or the `film` of a whole run."""
