"""A route: stretches that each give some settings a value, as in `4:road/6:terrible+desert/3`."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from simcore.errors import canonical, marked, unknown
from simcore.model.settings import Setting

MAX_LENGTH = 10_000


@dataclass(frozen=True)
class Route:
    #: Each stretch's length, and its words.
    stretches: tuple[tuple[int, tuple[str, ...]], ...]

    @property
    def length(self) -> int:
        return sum(length for length, _ in self.stretches)

    def __str__(self) -> str:
        return "/".join(f"{n}:{'+'.join(words)}".rstrip(":") for n, words in self.stretches)


@dataclass(frozen=True)
class RouteSetting(Setting):
    _: KW_ONLY
    #: The setting that a route's whole length takes the place of.
    length: str
    #: For each word that a stretch can have, the setting and the value that it stands for.
    words: Mapping[str, tuple[str, object]]

    @property
    def replaces(self) -> list[str]:
        return list(dict.fromkeys([self.length, *(name for name, _ in self.words.values())]))

    @property
    def example(self) -> str:
        first, *others = [*self.words, ""]
        return f"4:{first}/6:{'+'.join(filter(None, others[:2])) or first}/3"

    @property
    def allowed(self) -> str:
        return f"stretches of {self.length}, such as {self.example}"

    def along(self, route: Route, name: str, unsaid: object) -> list[object]:
        """A setting's value at each step of the route."""
        return [
            value
            for length, words in route.stretches
            for value in [dict(map(self.words.__getitem__, words)).get(name, unsaid)] * length
        ]

    def read(self, text: str) -> Route:
        stretches, start, length = [], 0, 0
        for part in text.split("/"):
            stretches.append(self._stretch(text, start, part))
            length += stretches[-1][0]
            if length > MAX_LENGTH:
                problem = f"a route has at most {MAX_LENGTH:,} {self.length}."
                raise marked(problem, text[:200], min(start, 199))
            start += len(part) + 1
        return Route(tuple(stretches))

    def _stretch(self, text: str, start: int, part: str) -> tuple[int, tuple[str, ...]]:
        length, colon, terrain = part.partition(":")
        if not re.fullmatch(r"0*[1-9][0-9]{0,8}", length.strip()):
            problem = f"a stretch starts with its number of {self.length}, 1 or more, as in"
            raise marked(f"{problem} {self.example}.", text, start, start + len(length))
        chosen: dict[str, str] = {}
        start += len(length) + 1
        for typed in terrain.split("+") if colon else []:
            word, end = canonical(typed), start + len(typed)
            if word not in self.words:
                raise marked(unknown("terrain", typed.strip(), self.words), text, start, end)
            setting = self.words[word][0]
            if chosen.setdefault(setting, word) != word:
                rivals = ", ".join(w for w, (name, _) in self.words.items() if name == setting)
                raise marked(f"a stretch has only one of {rivals}.", text, start, end)
            start = end + 1
        return int(length), tuple(word for word in self.words if word in chosen.values())
