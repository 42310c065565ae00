"""What the players know when they choose, and which of it can bear on a goal."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simcore.arrays import Array, Ints, floats
from simcore.compiler import ir
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.watch import ROW, Watch
from simcore.errors import canonical
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition
from simcore.model.system import Computed, Derived, Max, State, Sum
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for
from simcore.syntax.ast import COMPARISONS, NameExpr, Node, NumberExpr, OpExpr, walk
from simcore.syntax.parser import MAX_LENGTH

_MOST_FACTS = 40


class TableRows:
    """The rows of all the tables, numbered on from one to the next."""

    def __init__(self, rulebook: Rulebook) -> None:
        rows = [(table.name, row) for table in rulebook.tables.values() for row in table.rows]
        self.tables = np.array([table for table, _ in rows])
        self.worths = floats([row.worth for _, row in rows])
        #: A policy tells results apart by their words, so rows that share them share a label.
        words = {canonical(row.result): row.result for _, row in rows}
        self.labels = list(words.values())
        places = {key: place for place, key in enumerate(words)}
        self.label_of: Ints = np.array([places[canonical(row.result)] for _, row in rows], np.intp)


class Observations:
    """A column for each fact, with a row for each decision. Facts are named as formulas."""

    def __init__(self, rows: TableRows, columns: Mapping[str, Array], size: int) -> None:
        self.rows, self.columns, self.size = rows, columns, size
        self._labels: dict[str, Ints] = {}

    def __getitem__(self, fact: str) -> Array:
        """Whole numbers come in narrow types, so they must be widened to be added."""
        if fact in self.columns:
            return self.columns[fact]
        name, _, table = fact.removesuffix(".worth").partition(" in ")
        if name + ROW not in self.columns:  # this place in the rules is not handed it
            return np.zeros(self.size)
        by_row = floats(self.rows.tables == table) if table else self.rows.worths
        return by_row.take(self._rows_of(name))

    def plus(self, fact: str, times: int, other: str) -> Array:
        return self[fact] + times * floats(self[other]) if other else self[fact]

    def labels(self, result: str) -> Ints:
        if result not in self._labels:
            self._labels[result] = self.rows.label_of.take(self._rows_of(result))
        return self._labels[result]

    def _rows_of(self, result: str) -> Ints:
        return np.asarray(self[result + ROW], np.intp)

    def at(self, places: Ints | slice) -> "Observations":
        size = len(range(self.size)[places] if isinstance(places, slice) else places)
        return Observations(
            self.rows, {name: own[places] for name, own in self.columns.items()}, size
        )

    @property
    def results(self) -> list[str]:
        return [name.removesuffix(ROW) for name in self.columns if name.endswith(ROW)]

    @cached_property
    def numbers(self) -> list[str]:
        """The facts that are numbers or truths, and differ from one decision to another."""
        facts = [name for name in self.columns if not name.endswith(ROW)]
        for result in self.results:
            tables = np.unique(self.rows.tables.take(np.unique(self._rows_of(result))))
            facts += [f"{result}.worth", *(f"{result} in {table}" for table in tables)]
        return [f for f in facts if self.size and 0 < np.ptp(floats(self[f])) < np.inf]


@dataclass(frozen=True)
class Features:
    """The choices that can move a goal, and what is worth knowing at each."""

    choices: tuple[str, ...]
    facts: tuple[tuple[str, str], ...]
    #: The goal's own words for some facts, and the numbers that it sets some against.
    words: Mapping[str, str]
    limits: Mapping[str, float]

    @property
    def watch(self) -> Watch:
        return Watch(choices=True, facts=self.facts)


def features_of(scenario: Scenario, measure: Measure) -> Features:
    book = scenario.rulebook
    words: dict[str, str] = {}
    limits: dict[str, float] = {}
    # Each stage counts afresh, so there no rule can read how near the goal's limits are.
    for side, limit in _compared(measure.formula.tree) if len(scenario.stages) == 1 else ():
        if fact := _so_far(book, side.at.words):
            limits[fact] = limit
            words |= {} if fact in book.fields else {fact: side.at.words}
    live: dict[str, set[ir.Symbol]] = {}
    for decision in _decisions(scenario, measure, Watch(choices=True)):
        live.setdefault(decision.choice, set()).update(decision.live, ir.reads(decision.usual))
    public = [
        field.name
        for field in book.fields.values()
        if field.help and isinstance(field, State | Computed | Sum | Max)
    ]
    names = [*words, *public]
    everything = Watch(choices=True, facts=tuple((c, name) for c in live for name in names))
    useful: dict[str, set[str]] = {choice: set() for choice in live}
    risky = set()
    for decision in _decisions(scenario, measure, everything):
        for name, term in decision.facts.items():
            risky |= {name} if _can_fail(term) else set()
            if ir.reads(term) <= live.get(decision.choice, set()) and ir.reads(term):
                useful[decision.choice].add(name)
    choices = tuple(name for name in book.settings if name in live)
    facts = tuple(
        (choice, name)
        for choice in choices
        for name in [n for n in names if n in useful[choice] - risky][:_MOST_FACTS]
    )
    return Features(choices, facts, words, limits)


def is_own(rulebook: Rulebook, choice: str, fact: str) -> bool:
    """Whether a fact tells of one of the values that the choice is handed."""
    setting = rulebook.settings[choice]
    return isinstance(setting, Condition) and re.split(r"\.| == ", fact)[0] in setting.takes


def _decisions(scenario: Scenario, measure: Measure, watch: Watch) -> Iterator[ir.Decide]:
    for stage in trip_for([scenario], [measure.asked, FATES.asked], watch).program.stages:
        yield from (s for s in stage.statements() if isinstance(s, ir.Decide))


def _compared(tree: Node) -> Iterator[tuple[Node, float]]:
    for node in walk(tree):
        match node:
            case OpExpr((sign,), (side, NumberExpr(limit)) | (NumberExpr(limit), side)):
                if sign in COMPARISONS and any(isinstance(part, NameExpr) for part in walk(side)):
                    yield side, limit


def _so_far(book: Rulebook, text: str) -> str:
    """A formula over metrics as a rule could read it on the way, or "" if it is too long."""

    def written_out(found: re.Match[str]) -> str:
        field = book.fields.get(canonical(found[0]))
        if not isinstance(field, Derived):
            return found[0]
        formula = str(field.formula)
        return formula if formula.isidentifier() else f"({formula})"

    while len(text) < MAX_LENGTH // 5:
        text, before = re.sub(r"(?<![\w.])[^\W\d]\w*", written_out, text), text
        if text == before:
            return canonical(text) if text.isidentifier() else text
    return ""


def _can_fail(term: ir.Term) -> bool:
    """Whether reading it could stop a journey that the rules themselves never stop."""
    if isinstance(term, ir.Op) and term.operator in ("/", "//", "%"):
        return isinstance(term.operands[1], ir.Expr) or _can_fail(term.operands[0])
    if isinstance(term, ir.Op | ir.Pick):
        return any(map(_can_fail, term.operands if isinstance(term, ir.Op) else term.options))
    return isinstance(term, ir.Fail)
