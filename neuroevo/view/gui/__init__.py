"""What every window and picture is drawn with.

A scene draws on a `canvas` in its own units, so that it is sharp at any size. A `window` shows a
scene, and slow work is done in the `background`, so that the window goes on answering.
"""
