"""One journey, roll by roll."""

from dataclasses import dataclass, field

from simcore.engine.bookkeeping import one
from simcore.engine.measure import FATES, metric
from simcore.engine.roll import Roll
from simcore.engine.rows import Rows
from simcore.engine.rulebook import Rulebook
from simcore.engine.runner import play_block
from simcore.engine.scenario import Scenario
from simcore.engine.watch import Watcher
from simcore.whole import Values


@dataclass
class Line:
    words: str
    #: For each change in words, the travellers that it befell.
    changes: dict[str, list[int]] = field(default_factory=dict)
    #: The table and row that it rolled, until that row takes effect.
    rolled: tuple[str, int] | None = None

    def __str__(self) -> str:
        changes = [
            f"{change} for traveller{'s' * (len(who) > 1)} {', '.join(str(w + 1) for w in who)}"
            if who
            else change
            for change, who in self.changes.items()
        ]
        if self.words.endswith(":") or not self.words:
            return f"{self.words} {'; '.join(changes)}".strip() if changes else ""
        return self.words + (f" [{'; '.join(changes)}]" if changes else "")


@dataclass(frozen=True)
class Log:
    #: Each stage's heading, and its lines.
    stages: list[tuple[str, list[str]]]
    totals: dict[str, float]
    #: Why it never arrived, or None.
    fate: str | None


class Teller(Watcher):
    tells = True

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._stages: list[tuple[str, list[Line]]] = [("Setting out", [])]
        self._sums: dict[str, int] = {}

    @property
    def stages(self) -> list[tuple[str, list[str]]]:
        told = [(name, list(filter(None, map(str, lines)))) for name, lines in self._stages]
        return [(name, lines) for name, lines in told if lines]

    def _line(self, words: str, rolled: tuple[str, int] | None = None) -> None:
        self._stages[-1][1].append(Line(words, rolled=rolled))
        self._sums = {}

    def _last(self) -> Line:
        if not self._stages[-1][1]:
            self._line("")
        return self._stages[-1][1][-1]

    def round_begins(self, rows: Rows, name: str) -> None:
        self._stages.append((f"{name.capitalize()} {rows.round + 1}", []))

    def loop_ends(self, name: str) -> None:
        self._stages.append(("Journey's end", []))

    def said(self, words: str) -> None:
        self._line(words)

    def rolled(
        self, label: str, who: int | None, roll: Roll, total: int, level: int, outcome: int
    ) -> None:
        if not label:  # dice in an effect, whose change tells the result
            return
        whose = "" if who is None else f" (traveller {who + 1})"
        result = roll.says(total, level, outcome) if roll.says else total
        self._line(f"{_titled(label)}{whose}: {result}", (label, outcome))

    def row_stands(self, rows: Rows, table: str, landed: Values) -> None:
        row, last = rows.table(table).rows[one(landed)], self._last()
        if rows.table(table).dice is None:
            last.words += f". {row.result}" if row.effect else ""
        elif last.rolled != (table, one(landed)) or self._had_a_choice(table):
            self._line(f"Taken: {row.result}")
        self._last().rolled = None

    def _had_a_choice(self, table: str) -> bool:
        before = self._stages[-1][1][-2:-1]
        return bool(before and before[0].rolled and before[0].rolled[0] == table)

    def changed(self, name: str, traveller: int | None, by: int, to: int | None) -> None:
        if not by or not self._rulebook.fields[name].help:
            return
        changes, words = self._last().changes, name.replace("_", " ")
        if to is None:
            changes.pop(f"{words} {self._sums.get(name, 0):+}", None)
            self._sums[name] = self._sums.get(name, 0) + by
        change = f"{words} {self._sums[name]:+}" if to is None else f"{words} now {to}"
        changes.setdefault(change, []).extend([] if traveller is None else [traveller])


def _titled(label: str) -> str:
    return label[:1].upper() + label[1:].replace("_", " ")


def told(scenario: Scenario, journey: int, seed: int) -> Log:
    rulebook = scenario.rulebook
    measures = [metric(rulebook, name) for name in rulebook.metrics]
    teller = Teller(rulebook)
    frame = play_block([scenario], range(journey, journey + 1), seed, measures, teller)
    totals = {measure.name: measure.of(frame)[0].item() for measure in measures}
    return Log(teller.stages, totals, [None, *rulebook.system.fates][one(FATES.of(frame))])
