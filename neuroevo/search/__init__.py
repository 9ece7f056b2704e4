"""Search strategies behind ask and tell, and the one loop that drives them.

    strategy = Neat(NeatSettings(), inputs=2, outputs=1, population=150, seed=0)
    search(strategy, evaluate, Budget(generations=100), callbacks=[print])

A strategy proposes candidates and learns from their fitness, of which more is better. It knows
nothing of what they are for. `evaluate` scores them, and callbacks get a record of each finished
generation. `registry` lists the strategies that evolve networks.
"""
