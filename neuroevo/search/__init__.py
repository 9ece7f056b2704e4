"""Search strategies behind ask and tell, and the one loop that drives them.

    strategy = Neat(NeatSettings(), inputs=2, outputs=1, population=150, seed=0)
    search(strategy, evaluate, Budget(generations=100), observers=[print])

A strategy proposes candidates and learns from their fitness, of which more is better. It knows
nothing of what they are for. `evaluate` scores them, and observers see each finished generation:
progress displays, histories and checkpoints are all observers.
"""
