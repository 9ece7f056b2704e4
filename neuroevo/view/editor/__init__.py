"""The level editor.

The `document` is the level with its undo history, the `easel` is what it is drawn on, and the `app`
is the window around them.
"""
