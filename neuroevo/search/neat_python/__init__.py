"""neat-python's own speciation and reproduction as a strategy, with compiled networks."""
