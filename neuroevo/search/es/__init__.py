"""The evolution strategy of Salimans and others (2017).

`mirrored_sampling` improves any vector. `strategy` applies it to the weights of fixed layers, and
`focus` sharpens its gradient where the objective says what the networks saw.
"""
