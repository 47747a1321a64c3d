from . import answers as answers
from . import audits as audits
from . import plays as plays
from . import replays as replays
from . import runs as runs
from . import scores as scores
from . import searches as searches
from . import transcripts as transcripts
