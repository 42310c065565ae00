"""Watching journeys as they are played. Only the notes that a watcher asks for are compiled in.

These are the notes of a told journey:

| Event | About | Values |
|---|---|---|
| "open", then "close" | a rule's name, and whether its answer is used | |
| "statement", then "done" | a `StatementInfo` | |
| "roll" | a pool, and the local that takes it | total, count, sides, extra |
| "draw" | a table | total, modifier, row |
| "take", then "close" | a table | row |
| "change" | a field's name | was, now; a word is its place among the options |
| "say" | the words, with a `Placeholder` for each value; and the names that it reads | 0, 1, ... |
| "chose" | a choice, and whether it takes values | answer |
| "picked", "removed" | the traveller whom chance picks, or who leaves | |
| "step", "end" | the word for a round of the main loop | |
| "stop" | a fate | |

Each also has "who", if a traveller is in view, and "reword 0", ... for the system's rewordings.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from simcore.arrays import Array, Index, Mask
from simcore.model.system import Phase

#: Ends the name of the fact that tells which row a result is.
ROW = ".row"


@dataclass(frozen=True)
class Watch:
    """What a watcher wants to see, and the events that it then gets."""

    #: "start" and "round" of the main loop, with the values of these names.
    each_round: tuple[str, ...] = ()
    #: "after" each of these rules, with the values of `then`.
    after: tuple[Phase | str, ...] = ()
    then: tuple[str, ...] = ()
    #: "row", about one of these tables, with the "row" that stands, counted from 0.
    tables: frozenset[str] = frozenset()
    #: Everything, for one journey: the events listed above.
    tells: bool = False
    #: "decision", about each `choose`, with what the players know and, as "", their answer.
    choices: bool = False
    #: What they know besides the choice's own values: pairs of a choice and a formula.
    facts: tuple[tuple[str, str], ...] = ()
    #: "standing", with all state and tallies, before each test of the main loop and at the end.
    standing: bool = False


@dataclass(frozen=True)
class Event:
    """One note or decision, as a watcher gets it."""

    event: str
    about: Hashable
    #: The places in the batch of the journeys that it befalls.
    slots: Index
    values: Mapping[str, Array]
    #: For a decision: its place in this playing of the rules, its answers, and who is in view.
    site: int = 0
    options: int = 2
    who: Array | None = None


class Watcher:
    """An observer of journeys. This base class asks for no events."""

    watch = Watch()
    #: For each slot, whether its journey is no longer wanted. Such a journey leaves any loop that
    #: asks a choice or has gone on for very long, so its figures mean nothing.
    abandoned: Mask | None = None
    #: For each choice, any of the facts in `watch` that it does not need in this batch.
    unread_facts: Mapping[str, frozenset[str]] = MappingProxyType({})

    def sees(self, seen: Event) -> None:
        """One event, for some journeys."""

    def decides(self, seen: Event) -> Array | Mask | int | None:
        """It may answer a "decision" in the players' place."""
        self.sees(seen)
        return None

    def on_long_run(self, slots: Index, rounds: int) -> None:
        """A batch has taken many steps. `slots` are still playing; `rounds` is its longest loop."""


@dataclass(frozen=True)
class Placeholder:
    """A value among the words of a `say`, with the words for it if it is not a number."""

    key: str
    labels: tuple[tuple[int, str], ...]


@dataclass(frozen=True)
class StatementInfo:
    """A statement of a told journey: the names that it reads, and any local that it sets."""

    reads: frozenset[str]
    local: str
    is_if: bool
