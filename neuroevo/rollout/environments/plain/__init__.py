"""A plain game is a class with no base class, as a pygame tutorial writes it.

One instance is one episode. It names its `buttons`, `choices` or `amounts`, and has `sense`,
`update`, `alive` and `score`. `contract` reads and checks that, and `env` makes the class a
Gymnasium environment, so that nothing else has to know of plain games in order to train one.
"""
