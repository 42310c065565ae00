"""A route: stretches of differing terrain, such as `4:road/6:terrible+desert/2:familiar/3`."""

import re
from dataclasses import dataclass

from simcore.engine import Setting, canonical, marked, unknown

FAMILIARITY = ("new", "familiar", "very_familiar")
MAX_HEXES = 10_000

_TERRAIN = ("road", "terrible", "desert")
_EXAMPLE = "4:road/6:terrible+desert/2:familiar/3"


@dataclass(frozen=True)
class Stretch:
    hexes: int
    road: bool = False
    terrible: bool = False
    desert: bool = False
    #: A place in FAMILIARITY.
    familiar: int = 0

    def __str__(self) -> str:
        kinds = [kind for kind in _TERRAIN if getattr(self, kind)]
        kinds += [FAMILIARITY[self.familiar]] if self.familiar else []
        return f"{self.hexes}:{'+'.join(kinds)}".rstrip(":")


@dataclass(frozen=True)
class Route:
    stretches: tuple[Stretch, ...]

    @property
    def hexes(self) -> int:
        return sum(stretch.hexes for stretch in self.stretches)

    def __str__(self) -> str:
        return "/".join(map(str, self.stretches))


class RouteSetting(Setting):
    @property
    def allowed(self) -> str:
        return f"stretches of hexes, such as {_EXAMPLE}"

    def read(self, text: str) -> Route:
        stretches, start, hexes = [], 0, 0
        for part in text.split("/"):
            stretches.append(_stretch(text, start, part))
            hexes += stretches[-1].hexes
            if hexes > MAX_HEXES:
                raise marked(
                    f"a route has at most {MAX_HEXES:,} hexes.", text[:200], min(start, 199)
                )
            start += len(part) + 1
        return Route(tuple(stretches))


def _stretch(text: str, start: int, part: str) -> Stretch:
    length, colon, terrain = part.partition(":")
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", length.strip()):
        problem = f"a stretch starts with its number of hexes, 1 or more, as in {_EXAMPLE}."
        raise marked(problem, text, start, start + len(length))
    kinds: list[str] = []
    start += len(length) + 1
    for word in terrain.split("+") if colon else []:
        kind = canonical(word)
        if kind not in (*_TERRAIN, *FAMILIARITY):
            problem = unknown("terrain", word.strip(), (*_TERRAIN, *FAMILIARITY))
            raise marked(problem, text, start, start + len(word))
        if kind in FAMILIARITY and set(kinds) & set(FAMILIARITY):
            problem = f"a stretch has only one of {', '.join(FAMILIARITY)}."
            raise marked(problem, text, start, start + len(word))
        kinds.append(kind)
        start += len(word) + 1
    familiar = max((FAMILIARITY.index(kind) for kind in kinds if kind in FAMILIARITY), default=0)
    return Stretch(int(length), "road" in kinds, "terrible" in kinds, "desert" in kinds, familiar)
