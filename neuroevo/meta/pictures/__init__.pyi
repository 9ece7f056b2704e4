from .blending import Blend as Blend
from .blending import blend as blend
from .generators import Generator as Generator
from .generators import open_generator as open_generator
from .learning import learn as learn
from .sampling import sample as sample
from .sampling import write_pictures as write_pictures
