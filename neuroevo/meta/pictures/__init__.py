"""Picture generators as a domain of the meta search.

    horse, bird = learn("animals", "horse"), learn("animals", "bird")
    pictures = sample(blend([horse, bird]).generator, count=20)

A generator draws a figure out of parts, each at its own place, and puts it into a scene. Parts can
be exchanged between generators, so a blend is again a generator.
"""

import lazy_loader

# Sampling has no use for scikit-learn, which takes seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
