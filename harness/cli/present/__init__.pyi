from . import answers as answers
from . import plays as plays
from . import scores as scores
from . import sources as sources
from . import sweeps as sweeps
