"""The lines of a told journey, and their words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from simcore.dice.pools import Pool
from simcore.model.rulebook import Rulebook
from simcore.model.system import Sum
from simcore.prose import titled

_TESTS = {
    "<": "below {}", "<=": "at {} or less", ">": "above {}", ">=": "at {} or more",
    "==": "at {}", "!=": "not at {}",
}  # fmt: skip


@dataclass(eq=False)
class Line:
    words: str
    #: The traveller that it is about, from 1.
    who: int | None
    rewordings: dict[str, str]
    #: For each field and traveller, the value before and after.
    changes: dict[tuple[str, int | None], tuple[int, int]] = field(default_factory=dict)
    #: The local that took this roll, and the `say` that tells it instead.
    local: str = ""
    spoken_as: "Line | None" = None
    #: The table and row that it drew, until that is taken.
    drawn: tuple[str, int] | None = None
    #: It is only a rule's name, and so says nothing unless something changed.
    is_bare: bool = False
    is_row: bool = False
    is_no: bool = False


def heading(label: str) -> str:
    return titled(label[:1] + label[1:].replace("_", " "))


def rolled(pool: Pool, count: int, sides: int, extra: int, total: int) -> str:
    dice = replace(pool, counts="").written(count, sides, extra)
    if pool.counts:
        return f"{dice} has {total or 'none'} {_TESTS[pool.counts].format(extra)}"
    return f"{dice} rolls {total}"


def worded(rulebook: Rulebook, lines: Sequence[Line]) -> list[str]:
    """The same roll by one traveller after another is one line."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and _is_next(runs[-1][-1], line):
            runs[-1].append(line)
        elif not line.spoken_as:
            runs.append([line])
    return list(filter(None, (_worded(rulebook, run) for run in runs)))


def _is_next(first: Line, second: Line) -> bool:
    alike = first.words.rpartition(" rolls ")[0]
    return (
        bool(alike and first.who and second.who == first.who + 1)
        and second.words.rpartition(" rolls ")[0] == alike
        and not any(own.changes or own.is_row or own.spoken_as for own in (first, second))
    )


def _worded(rulebook: Rulebook, run: Sequence[Line]) -> str:
    line, *others = run
    text, changes = line.words, _changes(rulebook, line)
    if line.is_bare and not (changes and text):
        text, changes = titled(changes), ""
    text += "".join(f", {other.words.rpartition(' ')[2]}" for other in others)
    if line.who:
        text += (
            f" (travellers {line.who} to {run[-1].who})" if others else f" (traveller {line.who})"
        )
    text += f" [{changes}]" * bool(changes)
    return re.sub(r"\w+", lambda word: _reworded(word[0], line.rewordings), text)


def _changes(rulebook: Rulebook, line: Line) -> str:
    changes: dict[str, list[str]] = {}
    for (name, who), (was, now) in line.changes.items():
        is_sum = isinstance(rulebook.fields.get(name), Sum)
        words = name.replace("_", " ") + (f" {now - was:+}" if is_sum else f" now {now}")
        if was != now:
            changes.setdefault(words, []).extend([str(who)] * (who not in (None, line.who)))
    return "; ".join(
        f"{words} for traveller{'s' * (len(who) > 1)} {', '.join(who)}" if who else words
        for words, who in changes.items()
    )


def _reworded(word: str, rewordings: dict[str, str]) -> str:
    other = rewordings.get(word.lower())
    return word if other is None else titled(other) if word[0].isupper() else other
