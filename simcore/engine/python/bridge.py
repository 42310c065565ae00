"""Playing a rule in Python as one statement of compiled code."""

from simcore.engine import code
from simcore.engine.playing.frame import Play
from simcore.engine.playing.walker import Walker


def bridge(statement: code.Python, walker: Walker) -> Play:
    raise NotImplementedError
