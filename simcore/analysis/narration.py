"""One journey, roll by roll, from the notes that the compiled rules make as they are played.

Each change is told where it happens. It stands in brackets on the line above if that line caused
it: a roll that its statement makes or reads, the test or row that it is under, or a `say`. Any
other gets a line of its own, under the name of its rule.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from simcore.compiler.measure import FATES, metric
from simcore.compiler.watch import Event, Placeholder, StatementInfo, Watch, Watcher
from simcore.dice.pools import Pool
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.system import JOURNEY, Field, Max, State, Sum
from simcore.prose import titled
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import Scenario

_TESTS = {
    "<": "below {}", "<=": "at {} or less", ">": "above {}", ">=": "at {} or more",
    "==": "at {}", "!=": "not at {}",
}  # fmt: skip


@dataclass(eq=False)
class ToldLine:
    words: str
    #: The traveller that it is about, from 1.
    who: int | None
    rewordings: dict[str, str]
    #: For each field and traveller, the value before and after.
    changes: dict[tuple[str, int | None], tuple[int, int]] = field(default_factory=dict)
    #: The local that took this roll, and the `say` that tells it instead.
    local: str = ""
    spoken_as: "ToldLine | None" = None
    #: The table and row that it drew, until that is taken.
    drawn: tuple[str, int] | None = None
    #: It is only a rule's name, and so says nothing unless something changed.
    is_bare: bool = False
    is_row: bool = False
    #: It is a choice: one that was declined, or one among options.
    is_no: bool = False
    is_option: bool = False


def heading(label: str) -> str:
    return titled(label[:1] + label[1:].replace("_", " "))


def rolled(pool: Pool, count: int, sides: int, extra: int, total: int) -> str:
    dice = replace(pool, counts="").written(count, sides, extra)
    if pool.counts:
        return f"{dice} has {total or 'none'} {_TESTS[pool.counts].format(extra)}"
    return f"{dice} rolls {total}"


def worded(rulebook: Rulebook, lines: Sequence[ToldLine]) -> list[str]:
    """The same roll by one traveller after another is one line."""
    runs: list[list[ToldLine]] = []
    for line in lines:
        if runs and _is_next(runs[-1][-1], line):
            runs[-1].append(line)
        elif not line.spoken_as:
            runs.append([line])
    return list(filter(None, (_worded(rulebook, run) for run in runs)))


def _is_next(first: ToldLine, second: ToldLine) -> bool:
    alike = first.words.rpartition(" rolls ")[0]
    return (
        bool(alike and first.who and second.who == first.who + 1)
        and second.words.rpartition(" rolls ")[0] == alike
        and not any(line.changes or line.is_row or line.spoken_as for line in (first, second))
    )


def _worded(rulebook: Rulebook, run: Sequence[ToldLine]) -> str:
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


def _changes(rulebook: Rulebook, line: ToldLine) -> str:
    changes: dict[str, list[str]] = {}
    for (name, who), (was, now) in line.changes.items():
        words = f"{name.replace('_', ' ')} {_change(rulebook.fields.get(name), was, now)}"
        if was != now:
            changes.setdefault(words, []).extend([str(who)] * (who not in (None, line.who)))
    return "; ".join(
        f"{words} for traveller{'s' * (len(who) > 1)} {', '.join(who)}" if who else words
        for words, who in changes.items()
    )


def _change(declared: Field | None, was: float, now: float) -> str:
    if isinstance(declared, State) and declared.options:
        return f"now {declared.options.words[int(now)].replace('_', ' ')}"
    return (
        f"{'+' * (now > was)}{_figure(now - was)}"
        if isinstance(declared, Sum)
        else f"now {_figure(now)}"
    )


def _figure(value: float) -> str:
    return f"{value:.4f}".rstrip("0").rstrip(".")


def _reworded(word: str, rewordings: dict[str, str]) -> str:
    other = rewordings.get(word.lower())
    return word if other is None else titled(other) if word[0].isupper() else other


MAX_LINES = 100_000
#: No line further back than this is added to, or spoken for.
_RECENT = 40
_WHOLE_RULE = StatementInfo(frozenset(), "", False)


@dataclass
class _Doing:
    """A statement that is being played."""

    statement: StatementInfo
    cause: ToldLine | None
    #: It would not be the same without that cause, so a local that it sets comes of it too.
    depends: bool
    #: The choice that it has put to the players.
    asked: str = ""
    #: It reads that roll, or has made it.
    reads_cause: bool = False
    made_cause: bool = False


@dataclass
class _Speaker:
    """A rule that is being played, or a row that is being taken."""

    title: str
    doing: list[_Doing]
    gives_answer: bool = False
    row: ToldLine | None = None
    #: The line that each local comes of, and the last that it rolled or said itself.
    sources: dict[str, ToldLine] = field(default_factory=dict)
    spoke: ToldLine | None = None
    #: The rolls that a `say` may yet speak for, and the statement before this one.
    rolls: list[ToldLine] = field(default_factory=list)
    before: StatementInfo = _WHOLE_RULE


class ToldRoll(NamedTuple):
    #: The heading that it is told under, such as "Day 2".
    part: str
    #: From 1, if it is one traveller's.
    traveller: int | None
    rule: str
    dice: str
    #: For counted dice, how many of them count. A table's modifier is included.
    total: float
    table: str = ""
    result: str = ""


@dataclass(frozen=True)
class Log:
    #: Each part's heading, and its lines.
    stages: list[tuple[str, list[str]]]
    totals: dict[str, float]
    #: Why it never arrived, or None.
    fate: str | None
    rolls: list[ToldRoll]


class Teller(Watcher):
    watch = Watch(tells=True)

    def __init__(self, rulebook: Rulebook) -> None:
        self._book, self._is_journey = rulebook, bool(rulebook.system.fates or rulebook.times)
        self._parts: list[tuple[str, list[ToldLine]]] = [(self._opening, [])]
        self._speakers = [_Speaker("", [_Doing(_WHOLE_RULE, None, False)])]
        self._stage, self._rounds, self._count, self._hushed = "", 0, 0, 0
        self._who: int | None = None
        self._rewordings: dict[str, str] = {}
        self.rolls: list[ToldRoll] = []

    @property
    def _opening(self) -> str:
        return "Setting out" if self._is_journey else "At the start"

    @property
    def stages(self) -> list[tuple[str, list[str]]]:
        told = [(name, worded(self._book, lines)) for name, lines in self._parts]
        return [(name, lines) for name, lines in told if lines]

    def sees(self, seen: Event) -> None:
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

    def _line(self, words: str, **more: Any) -> ToldLine:
        self._count += 1
        if self._count > MAX_LINES:
            raise InputError(f"this journey is too long to tell. The limit is {MAX_LINES:,} lines.")
        self._lines.append(line := ToldLine(words, self._who, self._rewordings, **more))
        return line

    def _rolled(self, dice: str, total: float, table: str = "", result: str = "") -> None:
        part, rule = self._parts[-1][0], self._speakers[-1].title
        self.rolls.append(ToldRoll(part, self._who, rule, dice, total, table, result))

    def _caused(self, line: ToldLine) -> ToldLine:
        speaker = self._speakers[-1]
        self._doing.cause, self._doing.depends, speaker.spoke = line, True, line
        self._doing.made_cause = True
        return line

    @property
    def _lines(self) -> list[ToldLine]:
        return self._parts[-1][1]

    @property
    def _last(self) -> ToldLine | None:
        return self._lines[-1] if self._lines else None

    @property
    def _doing(self) -> _Doing:
        return self._speakers[-1].doing[-1]

    @property
    def _cause(self) -> ToldLine | None:
        line = self._doing.cause
        return line.spoken_as or line if line else None

    # The procedure

    def _on_stage(self, number: int) -> None:
        self._stage, self._rounds = f"Stage {number}: ", 0
        self._parts.append((self._stage + self._opening.lower(), []))

    def _on_step(self, word: str, gone_by: int = 0) -> None:
        self._rounds = max(self._rounds, gone_by) + 1
        self._parts.append((heading(f"{self._stage}{word} {self._rounds}"), []))

    def _on_end(self, word: str) -> None:
        ending = "journey's end" if self._is_journey else "at the end"
        self._parts.append((heading(self._stage + ending), []))

    def _on_open(self, rule: tuple[str, bool]) -> None:
        name, gives_answer = rule
        cause = self._cause
        # A rule that an `if` merely lets be played is told under its own name.
        is_its_effect = bool(
            cause and (cause.is_row or self._doing.reads_cause or self._doing.made_cause)
        )
        follows = is_its_effect and cause is self._last
        doing = _Doing(_WHOLE_RULE, cause if follows else None, bool(follows))
        self._speakers.append(_Speaker(heading(name) * (name != JOURNEY), [doing], gives_answer))

    def _on_close(self, _: None) -> None:
        speaker = self._speakers.pop()
        if speaker.gives_answer and speaker.spoke:
            self._caused(speaker.spoke)

    def _on_statement(self, statement: StatementInfo) -> None:
        speaker, around = self._speakers[-1], self._doing
        if statement.local and statement.local not in statement.reads:
            # As in a loop: a `say` can no longer show what this local held before.
            speaker.rolls = [roll for roll in speaker.rolls if roll.local != statement.local]
        read = [line for name, line in speaker.sources.items() if name in statement.reads]
        cause = read[-1] if read else around.cause
        speaker.doing.append(
            _Doing(statement, cause, bool(read) or around.depends, reads_cause=bool(read))
        )

    def _on_done(self, _: None) -> None:
        speaker = self._speakers[-1]
        done = speaker.doing.pop()
        speaker.before = done.statement
        if local := done.statement.local:
            speaker.sources.pop(local, None)
            speaker.sources |= {local: done.cause} if done.cause and done.depends else {}

    def _on_stop(self, fate: str) -> None:
        whole = "The journey stops here: they" if self._is_journey else "It stops here:"
        self._line(f"{whole} {self._book.system.fates[fate]}")

    # Causes

    def _on_chose(self, choice: tuple[str, bool], answer: int) -> None:
        name, takes_values = choice
        label, self._doing.asked = self._book.settings[name].label or heading(name), name
        if options := getattr(self._book.settings[name], "options", None):
            self._caused(
                self._line(f"{label}: {options.words[answer].replace('_', ' ')}", is_option=True)
            )
        elif answer or takes_values:
            self._caused(self._line(f"{label}? {'Yes' if answer else 'No'}", is_no=not answer))

    def _on_picked(self, _: None) -> None:
        self._caused(self._line("One is picked at random"))

    def _on_removed(self, _: None) -> None:
        self._line(f"Traveller {self._who} is lost to the party").who = None

    def _on_roll(
        self, roll: tuple[Pool, str], total: int, count: int, sides: int, extra: int
    ) -> None:
        pool, local = roll
        speaker, words = self._speakers[-1], rolled(pool, count, sides, extra, total)
        self._rolled(pool.written(count, sides, extra), total)
        if speaker.row and speaker.row is self._last:
            speaker.row.words += f"; {words}"
        else:
            words = f"{speaker.title}: {words}" if speaker.title else words
            speaker.rolls.append(self._caused(self._line(words, local=local)))

    def _on_say(
        self, said: tuple[tuple[str | Placeholder, ...], frozenset[str]], shown: dict[str, float]
    ) -> None:
        parts, names = said
        speaker, last = self._speakers[-1], self._last
        if last and (last.is_bare or last.is_option):  # what it shows need not be told twice
            last.changes = {key: to for key, to in last.changes.items() if key[0] not in names}
        words = "".join(
            part if isinstance(part, str) else dict(part.labels).get(int(value), _figure(value))
            for part in parts
            for value in [0 if isinstance(part, str) else shown[part.key]]
        )
        line = speaker.spoke = self._line(titled(words))
        for roll in speaker.rolls:
            if roll.local in names and not roll.changes:
                roll.spoken_as, line.drawn = line, roll.drawn
        speaker.rolls.clear()
        for name in names & speaker.sources.keys():
            del speaker.sources[name]
            speaker.sources[name] = line
        for doing in speaker.doing[-2:]:
            doing.cause, doing.depends = line, doing.depends or doing.statement.is_if

    def _on_draw(self, name: str, total: int, modifier: int, row: int) -> None:
        table, faces = self._book.tables[name], self._book.system.telling.faces.get(name, ())
        shown = f"{total}{modifier:+} = {total + modifier}" if modifier else str(total)
        if table.dice and table.dice.totals == tuple(range(1, len(faces) + 1)) and not modifier:
            shown = faces[total - 1]
        words = ", ".join(filter(None, [shown, table.rows[row].result]))
        self._rolled(str(table.dice or ""), total + modifier, name, table.rows[row].result)
        local = self._doing.statement.local
        line = self._line(f"{heading(name)}: {words}", drawn=(name, row), local=local)
        self._speakers[-1].rolls.append(self._caused(line))

    def _on_take(self, name: str, row: int) -> None:
        table, lines = self._book.tables[name], self._lines
        result = table.rows[row].result or table.rows[row].roll
        if len(lines) > 1 and lines[-1].is_no and lines[-2].drawn == (name, row):
            lines.pop()  # they let the roll stand
        line = self._last
        if line and line.drawn == (name, row):
            line.drawn = None
        elif line and line is self._cause and not (table.dice or line.is_row):
            line.words += f". {result}"
        else:
            drawn = next(
                (recent for recent in lines[-_RECENT:] if recent.drawn == (name, row)), None
            )
            line = self._line(f"{'Taken' if drawn else heading(name)}: {result}")
            (drawn or line).drawn = None
        line.is_row = True
        self._speakers.append(_Speaker(result, [_Doing(_WHOLE_RULE, line, True)], row=line))

    # Changes

    def _on_change(self, name: str, was: int, now: int) -> None:
        declared = self._book.fields.get(name)
        if was == now or isinstance(declared, Max) or self._goes_without_saying(name, was, now):
            return
        key = (name, self._who if getattr(declared, "per_traveller", False) else None)
        line, title = self._last, self._speakers[-1].title
        if (
            isinstance(declared, Sum)
            and self._doing.made_cause
            and self._cause in self._lines[-_RECENT:]
        ):
            line = self._cause  # as in `failures += check()`: the tally counts that very roll
        if not (line and (line is self._cause or (line.is_bare and line.words == title))):
            line = self._bare_line(title, key)
        line.changes[key] = (line.changes.get(key, (was, now))[0], now)

    def _bare_line(self, title: str, key: tuple[str, int | None]) -> ToldLine:
        """Travellers who do the same things in turn, with no roll between, share the lines."""
        for line in reversed(self._lines[-_RECENT:] if self._who else []):
            if line.is_bare and line.words == title:
                return line
            if not line.is_bare or key in line.changes:
                break
        line = self._line(title, is_bare=True)
        line.who = None
        return line

    def _goes_without_saying(self, name: str, was: int, now: int) -> bool:
        """A count of rounds or rolls; a choice's answer; or a bonus that has just been used."""
        step, before = self._book.step, self._speakers[-1].before
        counts = name in (step, f"{step}s") or (
            name.endswith("_rolls") and name.removesuffix("_rolls") in self._book.tables
        )
        if name == f"{step}s_left" and now == was - 1:
            return True
        is_cleared = not (now or self._doing.statement.reads)
        is_spent = is_cleared and before.local and name in before.reads
        return bool((counts and now == was + 1) or name == self._doing.asked or is_spent)


def told(scenario: Scenario, journey: int, seed: int) -> Log:
    rulebook = scenario.rulebook
    measures = [metric(rulebook, name) for name in rulebook.metrics]
    # One without end is refused several times sooner with nobody watching.
    play_block([scenario], range(journey, journey + 1), seed, measures)
    played = play_block(
        [scenario], range(journey, journey + 1), seed, measures, lambda: Teller(rulebook)
    )
    totals = {measure.name: played[measure][0].item() for measure in measures}
    fate = [None, *rulebook.system.fates][int(played[FATES][0])]
    return Log(played.watcher.stages, totals, fate, played.watcher.rolls)
