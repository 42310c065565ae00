"""What `tune` changed, whether that hits the targets, and what else it moves."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from simcore.analysis.goals import figures_of, taken_at
from simcore.analysis.recutting import TunableTable
from simcore.analysis.robustness import Replay, other_readings
from simcore.analysis.tuning import TOLERANCE, Target, Trial, size_of, trials_of, tuned
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure, metric
from simcore.errors import InputError
from simcore.model.settings import Number, written
from simcore.model.system import ARRIVED, Reading
from simcore.prose import listed, shortened, spaced
from simcore.questions.request import Request
from simcore.render.blocks import DocumentBlock, Listing, when
from simcore.render.rounding import interval, percent, rounded
from simcore.render.verdicts import (
    are_in_step,
    both_sides,
    changes_words,
    largest_first,
    notable,
    side_effects,
)
from simcore.render.words import formula_words, noun
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.figures import NEGLIGIBLE
from simcore.results.result import CheckedStudy, Columns, as_columns
from simcore.stats.estimation import Method
from simcore.stats.paired import Pairing, pairing_of
from simcore.stats.summary import Estimate, Estimates
from simcore.tables.table import Table

#: Side effects and other readings are played on at most this many journeys.
_SIDE_JOURNEYS, _READING_JOURNEYS = 10_000, 4_000
#: Another reading is named if it misses a target by this share of its value.
_WIDE_MISS = 0.1
_MOST_LISTED = 8


class Tuned(CheckedStudy):
    _public = ("reached", "house_rules", "tables", "settings")

    def __init__(
        self,
        request: Request,
        tables: Sequence[TunableTable],
        settings: Sequence[Number],
        targets: Sequence[Target],
        method: Method,
    ) -> None:
        super().__init__(request.by(method))
        self._targets, self._sampling, self._tunables = targets, method.sampling, tables
        self._names = listed([*(t.table.name for t in tables), *(s.name for s in settings)])
        self.tuning = tuned(request.scenario, tables, settings, targets, method.sampling)
        after = self.tuning.after.scenario
        #: The tuned tables and settings, by name.
        self.tables = {t.table.name: after.rulebook.tables[t.table.name] for t in tables}
        self.settings = {setting.name: after.chosen[setting.name] for setting in settings}
        self._pairs = [(t.table, self.tables[t.table.name]) for t in tables]
        self.written_to = ""
        self._figures = figures_of(side for t in targets for side in (t.figure, t.mark))
        self.played = [taken_at(asked, request.scenario) for asked in self._figures]

    @property
    def reached(self) -> bool:
        """Whether every target holds on fresh dice."""
        return self.tuning.after.hits(self._targets)

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with what was tuned, and any rules that were in force."""
        rulebook = self.tuning.after.scenario.rulebook
        rulebook = replace(rulebook, defaults={**rulebook.defaults, **self.settings})
        tables = {table.name: table for table in changed_tables(rulebook)} | self.tables
        comments = [f"Made by: {self.command}", self._outcome()]
        return house_rules_text(rulebook, tables.values(), comments)

    def files(self) -> dict[str, str]:
        return {"tuned.toml": self.house_rules}

    def columns(self) -> Columns:
        if not self._pairs:
            return as_columns(["setting", "old_value", "value"], self._setting_rows)
        rows: list[tuple[object, ...]] = [
            (old.name, *row) for old, new in self._pairs for row in _rows(old, new)
        ]
        rows += [
            ("", name, written(old), math.nan, written(new), math.nan)
            for name, old, new in self._setting_rows
        ]
        columns = as_columns(["table", "result", "old_roll", "old_chance", "roll", "chance"], rows)
        if len(self._pairs) == 1 and not self.settings:
            del columns["table"]
        return columns

    @property
    def _setting_rows(self) -> list[tuple[str, float, float]]:
        old = self.request.scenario.chosen
        return [(name, old[name], new) for name, new in self.settings.items()]

    @property
    def _changes(self) -> list[str]:
        """Each as an instruction."""
        changes = [
            f"set {name} to {written(new)}" for name, old, new in self._setting_rows if old != new
        ]
        return changes + [
            _recut_words(old, new, self.tuning.main_rows[old.name])
            for old, new in self._pairs
            if old != new
        ]

    def _sides(self, trial: Trial) -> list[tuple[Target, Estimate, Estimate]]:
        return list(zip(self._targets, trial.figures, trial.marks, strict=True))

    def _got(self, trial: Trial) -> str:
        return listed([_found(*side) for side in self._sides(trial)])

    def _outcome(self) -> str:
        tuning, sides = self.tuning, self._sides(self.tuning.after)
        got = self._got(tuning.after)
        changes = ", and ".join(self._changes)
        if self.reached and not changes:
            return f"The target is hit as it is, with {got}, so nothing is changed."
        if self.reached:
            return f"The target is reached, with {got}: {changes}."
        if tuning.is_hit or all(target.could_hold(value, mark) for target, value, mark in sides):
            return f"The target is all but reached, with {got}: {changes or 'change nothing'}."
        how = " without leaving more parties on the road" * tuning.has_stranded
        if not changes:
            return f"The target cannot be reached by changing {self._names}{how}: it stays {got}."
        fixed = [t.ladder[0] for t in self._tunables if len(t.ladder) == 1]
        how = f" on {listed(list(dict.fromkeys(map(str, fixed))))}{how}" if fixed else how
        return f"The target cannot be reached{how}. The nearest is {got}: {changes}."

    def verdict(self) -> str:
        if self._pairing is None:
            return self._outcome()
        rulebook, pairing = self.request.rulebook, self._pairing
        moved, headline = self._moved(pairing), rulebook.system.headline
        foremost = sorted(moved, key=lambda measure: measure.name not in headline)[:2]
        if named := side_effects(moved, pairing, headline=headline) or foremost:
            return f"{self._outcome()} It also {changes_words(rulebook, named, pairing)}."
        has_others = len(self._other_metrics) > 1  # every game has `arrived`
        is_still = has_others and not notable(self._other_metrics, pairing)
        return self._outcome() + " No other figure moves much." * is_still

    def _moved(self, pairing: Pairing) -> list[Measure]:
        """Largest first, less any minor figure that only follows a target."""
        headline = self.request.rulebook.system.headline
        return [
            measure
            for measure in largest_first(notable(self._other_metrics, pairing), pairing)
            if measure.name in headline
            or not any(are_in_step(pairing, measure, aim) for aim in self._aimed_at)
        ]

    @cached_property
    def _aimed_at(self) -> list[Measure]:
        rulebook = self.request.rulebook
        names = {m.name for figure, m in self._figures.items() if figure.kind == "mean"}
        return [metric(rulebook, name) for name in rulebook.metrics if name in names]

    @cached_property
    def _other_metrics(self) -> list[Measure]:
        rulebook = self.request.rulebook
        aimed_at = {measure.name for measure in self._aimed_at}
        names = [name for name in rulebook.metrics if name not in aimed_at | set(self.settings)]
        return [metric(rulebook, name) for name in names]

    @cached_property
    def _pairing(self) -> Pairing | None:
        """The other metrics before and after, if anything is changed."""
        if not self._changes:
            return None
        method = Method(replace(self._sampling, n=min(self._sampling.n, _SIDE_JOURNEYS)))
        after = self.tuning.after.scenario
        measures = [*self._other_metrics, *self._aimed_at]
        return pairing_of(self.request.scenario, after, measures, method)

    @cached_property
    def _replays(self) -> list[Replay[Trial]]:
        if not (self.reached and self._changes):
            return []
        method = Method(replace(self._sampling, n=min(self._sampling.n, _READING_JOURNEYS)))
        replays = []
        for other in other_readings([self.tuning.after.scenario]):
            with suppress(InputError):  # a figure's own settings cannot be read this way
                (trial,) = trials_of(self._targets, other.found, method)
                replays.append(Replay(other.reading, trial))
        return replays

    def _outcomes(self) -> list[tuple[Reading, str]]:
        """Only the readings under which a target is clearly and widely missed."""
        return [
            (other.reading, f"it misses the target, with {self._got(other.found)}")
            for other in self._replays
            if any(_is_far_off(*side) for side in self._sides(other.found))
        ]

    @property
    def reading_words(self) -> str:
        return super().reading_words or self.request.unplayed

    def turn(self) -> str:
        unkept = [
            f"On {new.dice}, {shortened(old.rows[row].result, 40)} cannot keep its "
            f"{percent(old.chances()[row], 1)}. The nearest is {percent(new.chances()[row], 1)}."
            for tunable, (old, new) in zip(self._tunables, self._pairs, strict=True)
            for row in tunable.unkept(new)
        ]
        return "\n".join(filter(None, [*unkept, super().turn()]))

    def body(self) -> list[DocumentBlock]:
        blocks: list[DocumentBlock] = [
            Listing(
                [old.name, f"was ({old.dice})", "chance", f"now ({new.dice})", "chance"],
                [
                    [result, was, percent(then, 1), roll, percent(now, 1)]
                    for result, was, then, roll, now in _rows(old, new)
                ],
            )
            for old, new in self._pairs
        ]
        values = [[name, written(old), written(new)] for name, old, new in self._setting_rows]
        blocks += when(values, Listing(["setting", "was", "now"], values))
        figures = []
        trials = self._sides(self.tuning.before), self._sides(self.tuning.after)
        for before, (target, value, mark) in zip(*trials, strict=True):
            doubts = [interval(value, target.figure.is_share)]
            doubts += when(target.mark.measures, interval(mark, target.mark.is_share))
            figures.append(
                [target.text, _found(*before), _found(target, value, mark), "; ".join(doubts)]
            )
        least = [float(trial.arrivals.min()) for trial in (self.tuning.before, self.tuning.after)]
        figures += when(1 - min(least) >= NEGLIGIBLE, ["arrive", *map(percent, least), ""])
        if pairing := self._pairing:
            figures += [
                [spaced(m.name), *both_sides(pairing.differences[m.name], m.is_share), ""]
                for m in self._moved(pairing)[:_MOST_LISTED]
                if m.name != ARRIVED
            ]
        return [*blocks, Listing(["figure", "before", "after", "95% interval"], figures)]

    def small_print(self) -> str:
        fresh = self.tuning.after.method
        journeys = f"{fresh.sampling.n:,} fresh {noun(self.request.rulebook)}s"
        said = ["Confirmed exactly." if fresh.exact else f"Confirmed on {journeys}."]
        if self.written_to:
            said.append(f"Use it with --rules {self.written_to}.")
        elif self._changes:
            said.append("To keep it, add --out tuned.toml.")
        is_fixed = any(len(tunable.ladder) == 1 for tunable in self._tunables)
        said += when(is_fixed and not self.reached, "Finer dice may help, as in --die d100.")
        return " ".join(said)

    def details(self) -> list[str]:
        tolerance = self.request.options.get("tolerance", TOLERANCE)
        return [
            f"A target with = is hit within {percent(tolerance)} of its value.",
            "The seed changes only the dice that confirm the result, and never the result.",
            *when(
                self.tuning.has_stranded,
                'To let fewer arrive, say how few, as in --target "chance(arrived) >= 0.8".',
            ),
            *super().details(),
        ]

    def charts(self) -> Charts:
        return {"ranges": self._chart} if self._pairs else {}

    def _chart(self) -> Chart:
        is_one = len(self._pairs) == 1
        panels = [
            BarPanel(
                [f"{result} ({was} → {roll})" for result, was, _, roll, _ in _rows(old, new)],
                {"before": Estimates.sure(old.chances()), "after": Estimates.sure(new.chances())},
                x=Axis("chance, with no modifier", is_share=True),
                title="" if is_one else spaced(old.name),
            )
            for old, new in self._pairs
        ]
        title = f"Tuning the {formula_words(listed(list(self.tables)))} table{'s' * (not is_one)}"
        moved = [
            f"from {old.dice} to {new.dice}" for old, new in self._pairs if old.dice != new.dice
        ]
        title += "".join(f", {words}" for words in moved if is_one)
        return Chart(title, panels, caption=self._outcome(), is_faceted=True)


def _rows(old: Table, new: Table) -> list[tuple[str, str, float, str, float]]:
    sides = zip(old.rows, old.chances().tolist(), new.rows, new.chances().tolist(), strict=True)
    return [(was.result, was.roll, then, row.roll, now) for was, then, row, now in sides]


def _found(target: Target, value: Estimate, mark: Estimate) -> str:
    """Such as "0.81", or "0.81 against 0.80" where both sides are figures."""
    against = when(target.mark.measures, rounded(mark, target.mark.is_share))
    return " against ".join([rounded(value, target.figure.is_share), *against])


def _recut_words(old: Table, new: Table, main_row: int) -> str:
    """Such as "roll events on a d12, with Encounter on 1"."""
    result = new.rows[main_row].result
    rolls = listed([row.roll for row in new.rows if row.result == result])
    if new.dice == old.dice:
        return f"re-cut {old.name} with {shortened(result, 40)} on {rolls}"
    dice = re.sub(r"^1(?=d\d+$)", "a ", str(new.dice))
    return f"roll {old.name} on {dice}, with {shortened(result, 40)} on {rolls}"


def _is_far_off(target: Target, value: Estimate, mark: Estimate) -> bool:
    wide = _WIDE_MISS * float(size_of(mark.value))
    return not target.could_hold(Estimate(value.value, value.low - wide, value.high + wide), mark)
