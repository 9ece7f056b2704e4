"""Local and genetic searches over any kind of candidate, such as a picture or a recipe.

The classifiers' probes and meta search use them. They need a space that can draw and change its
candidates, and know nothing of networks.
"""
