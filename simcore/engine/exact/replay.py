"""Solving a rule in Python, which keeps values of its own and so cannot be split at a roll."""

from simcore.engine.exact.paths import Paths
from simcore.engine.playing.frame import Play


def replayed(paths: Paths, play: Play, site: int) -> None:
    raise NotImplementedError
