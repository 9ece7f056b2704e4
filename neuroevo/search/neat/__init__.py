"""NEAT (Stanley and Miikkulainen, 2002), compiled, on a population held in flat arrays.

One generation: `selection` ranks and culls species and picks parents, `breeding` crosses and
mutates them, `species` groups the children, and `phenotype` turns them into networks.
"""
