"""One journey, roll by roll. Each change stands on the line of the roll or rule that made it."""

import re
from dataclasses import dataclass, field
from typing import Any

from simcore.engine.fields import Max, Sum
from simcore.engine.measure import FATES, metric
from simcore.engine.rulebook import Rulebook
from simcore.engine.runner import play_block
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Seen, Shown, Watch, Watcher
from simcore.errors import InputError
from simcore.pools import Pool

MAX_LINES = 100_000


@dataclass
class Line:
    words: str
    #: The traveller that it is about, from 1.
    who: int | None = None
    #: For each field and traveller, the value before and after.
    changes: dict[tuple[str, int | None], tuple[int, int]] = field(default_factory=dict)
    #: The local that took this roll; or the table and row that it drew, until that is taken.
    local: str = ""
    drawn: tuple[str, int] | None = None
    #: It is only a rule's name, and so says nothing unless something changed.
    is_bare: bool = False
    is_row: bool = False
    rewordings: dict[str, str] = field(default_factory=dict)


@dataclass
class _Speaker:
    """A rule that is being played, or a row that is being taken."""

    title: str
    #: The line that its next change belongs on, and the rolls that a `say` may yet speak for.
    line: Line | None = None
    rolls: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Log:
    #: Each part's heading, and its lines.
    stages: list[tuple[str, list[str]]]
    totals: dict[str, float]
    #: Why it never arrived, or None.
    fate: str | None


class Teller(Watcher):
    watch = Watch(tells=True)

    def __init__(self, rulebook: Rulebook) -> None:
        self._book, self._is_journey = rulebook, bool(rulebook.system.fates or rulebook.times)
        self._parts: list[tuple[str, list[Line]]] = [(self._opening, [])]
        self._speakers = [_Speaker("")]
        self._stage, self._rounds, self._count, self._hushed = "", 0, 0, 0
        self._who: int | None = None
        self._rewordings: dict[str, str] = {}

    @property
    def _opening(self) -> str:
        return "Setting out" if self._is_journey else "At the start"

    @property
    def stages(self) -> list[tuple[str, list[str]]]:
        told = [(name, list(filter(None, map(self._worded, lines)))) for name, lines in self._parts]
        return [(name, lines) for name, lines in told if lines]

    def sees(self, seen: Seen) -> None:
        if seen.event == "hush":
            self._hushed += 1 if seen.about == 1 else -1
        if self._hushed or seen.event == "hush":
            return
        values = {name: value[0].item() for name, value in seen.values.items()}
        self._who = values.pop("who") + 1 if "who" in values else None
        self._rewordings = {}
        for place, (_, words) in enumerate(self._book.system.telling.rewordings):
            self._rewordings |= words if values.pop(f"reword {place}", 0) else {}
        getattr(self, f"_on_{seen.event}")(
            seen.about, **({"shown": values} if seen.event == "say" else values)
        )

    def _line(self, words: str, **more: Any) -> Line:
        self._count += 1
        if self._count > MAX_LINES:
            raise InputError(f"this journey is too long to tell. The limit is {MAX_LINES:,} lines.")
        line = self._speakers[-1].line = Line(words, self._who, rewordings=self._rewordings, **more)
        self._parts[-1][1].append(line)
        return line

    @property
    def _last(self) -> Line | None:
        return self._parts[-1][1][-1] if self._parts[-1][1] else None

    # Events

    def _on_stage(self, number: int) -> None:
        self._stage, self._rounds = f"Stage {number}: ", 0
        self._parts.append((self._stage + self._opening.lower(), []))

    def _on_step(self, word: str) -> None:
        self._rounds += 1
        self._parts.append((_titled(f"{self._stage}{word} {self._rounds}"), []))

    def _on_end(self, word: str) -> None:
        ending = "journey's end" if self._is_journey else "at the end"
        self._parts.append((_titled(self._stage + ending), []))

    def _on_open(self, rule: tuple[str, bool]) -> None:
        self._speakers.append(_Speaker(_titled(rule[0])))

    def _on_close(self, _: None) -> None:
        self._speakers.pop()

    def _on_apart(self, _: None) -> None:
        self._speakers[-1].line = None

    def _on_stop(self, fate: str) -> None:
        self._line(f"The journey stops here: they {self._book.system.fates[fate]}")

    def _on_chose(self, choice: tuple[str, bool], answer: int) -> None:
        name, takes_values = choice
        label = self._book.settings[name].label or _titled(name)
        if answer or takes_values:
            self._line(f"{label}? {'Yes' if answer else 'No'}", drawn=None)
            if len(self._speakers) > 1 and not takes_values:
                self._speakers[-1].line = self._last

    def _on_roll(
        self, roll: tuple[Pool, str], total: int, count: int, sides: int, extra: int
    ) -> None:
        pool, purpose = roll
        speaker = self._speakers[-1]
        words = f"{pool.written(count, sides, extra)} {'gives' if pool.counts else 'rolls'} {total}"
        if speaker.line and speaker.line is self._last and speaker.line.is_row:
            speaker.line.words += f"; {words}"
            return
        speaker.rolls.append(self._line(f"{speaker.title}: {words}", local=purpose))

    def _on_say(
        self, said: tuple[tuple[str | Shown, ...], frozenset[str]], shown: dict[str, float]
    ) -> None:
        parts, names = said
        speaker, lines = self._speakers[-1], self._parts[-1][1]
        spoken = [id(line) for line in speaker.rolls if line.local in names and not line.changes]
        lines[-20:] = [line for line in lines[-20:] if id(line) not in spoken]
        speaker.rolls.clear()
        words = "".join(
            part if isinstance(part, str) else dict(part.labels).get(int(value), f"{value:.10g}")
            for part in parts
            for value in [0 if isinstance(part, str) else shown[part.key]]
        )
        self._line(words[:1].upper() + words[1:])

    def _on_draw(self, name: str, total: int, modifier: int, row: int) -> None:
        table, faces = self._book.tables[name], self._book.system.telling.faces.get(name, ())
        rolled = f"{total}{modifier:+} = {total + modifier}" if modifier else str(total)
        if table.dice and table.dice.totals == tuple(range(1, len(faces) + 1)) and not modifier:
            rolled = faces[total - 1]
        self._line(f"{_titled(name)}: {rolled}, {table.rows[row].result}", drawn=(name, row))
        self._speakers[-1].line = None

    def _on_take(self, name: str, row: int) -> None:
        table, last = self._book.tables[name], self._last
        own = table.rows[row]
        self._speakers.append(speaker := _Speaker(own.result))
        if last and last.drawn == (name, row):
            speaker.line, last.drawn = last, None
        else:
            words = f"Taken: {own.result}" if table.dice else own.result
            self._line(words, is_bare=not (table.dice or own.effect))
        assert speaker.line
        speaker.line.is_row = True

    def _on_change(self, name: str, was: int, now: int) -> None:
        speaker, step = self._speakers[-1], self._book.step
        is_peak = isinstance(self._book.fields.get(name), Max)
        if was == now or is_peak or (name in (step, f"{step}s") and now == was + 1):
            return
        line, last = speaker.line, self._last
        if line is None and last and last.is_bare and last.words == speaker.title:
            line = last
        if line is None or (line is not last and (line.is_bare or not line.is_row)):
            whose, self._who = self._who, None
            line, self._who = self._line(speaker.title, is_bare=True), whose
        who = self._who if getattr(self._book.fields.get(name), "per_traveller", False) else None
        line.changes[name, who] = (line.changes.get((name, who), (was, now))[0], now)

    # Words

    def _worded(self, line: Line) -> str:
        changes: dict[str, list[str]] = {}
        for (name, who), (was, now) in line.changes.items():
            is_sum = isinstance(self._book.fields.get(name), Sum)
            words = name.replace("_", " ") + (f" {now - was:+}" if is_sum else f" now {now}")
            if was != now:
                changes.setdefault(words, []).extend([str(who)] * (who not in (None, line.who)))
        listed = "; ".join(
            f"{words} for traveller{'s' * (len(who) > 1)} {', '.join(who)}" if who else words
            for words, who in changes.items()
        )
        if line.is_bare and not listed:
            return ""
        text = (
            line.words + f" (traveller {line.who})" * bool(line.who) + f" [{listed}]" * bool(listed)
        )
        return re.sub(r"\w+", lambda word: _reworded(word[0], line.rewordings), text)


def _reworded(word: str, rewordings: dict[str, str]) -> str:
    other = rewordings.get(word.lower())
    return word if other is None else other[:1].upper() + other[1:] if word[0].isupper() else other


def _titled(label: str) -> str:
    return label[:1].upper() + label[1:].replace("_", " ")


def told(scenario: Scenario, journey: int, seed: int) -> Log:
    rulebook = scenario.rulebook
    measures = [metric(rulebook, name) for name in rulebook.metrics]
    # One without end is refused several times sooner with nobody watching.
    play_block([scenario], range(journey, journey + 1), seed, measures)
    played = play_block(
        [scenario], range(journey, journey + 1), seed, measures, lambda: Teller(rulebook)
    )
    totals = {measure.name: played[measure][0].item() for measure in measures}
    return Log(played.watcher.stages, totals, [None, *rulebook.system.fates][int(played[FATES][0])])
