"""What there is to see of a run, apart from how it is drawn.

A replay is an episode that can be shown at any tick. A shot is a replay with its caption, and the
`story` of a run is a list of shots.
"""
