"""The parts of the viewer's picture: the game, the network, the gauges and the breeding view.

`layout` puts them together. Windows and films share them all.
"""
