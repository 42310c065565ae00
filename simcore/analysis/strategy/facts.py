"""What the players know when they choose, and which of it can bear on a goal.

A fact is named by the formula that reads it, such as `day` or `gain in opportunities`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from simcore.arrays import Array, Index, Mask, floats
from simcore.compiler import ir
from simcore.compiler.measure import FATES, Measure
from simcore.compiler.passes.range_analysis import never_falling
from simcore.compiler.watch import ROW, Watch
from simcore.errors import canonical
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition
from simcore.model.system import TRAVELLERS, WIPED_OUT, Computed, Derived, Max, State, Sum
from simcore.runtime.scenario import Scenario
from simcore.runtime.trip import trip_for
from simcore.solvers.mdp.state_graph import choices_gone_by
from simcore.syntax.ast import COMPARISONS, NameExpr, Node, NumberExpr, OpExpr, walk
from simcore.syntax.parser import MAX_LENGTH

_MOST_FACTS = 40


def options_of(rulebook: Rulebook, choice: str) -> Sequence[str]:
    """The words of a choice's answers. A yes or no has none."""
    options = _condition(rulebook, choice).options
    return options.words if options else ()


def values_handed(rulebook: Rulebook, choice: str) -> Sequence[str]:
    return _condition(rulebook, choice).takes


def _condition(rulebook: Rulebook, choice: str) -> Condition:
    setting = rulebook.settings[choice]
    assert isinstance(setting, Condition)
    return setting


def subject_of(fact: str) -> str:
    """The name that a fact is about: `gain`, for `gain.row` or `gain in opportunities`."""
    return re.split(r"\.| == | in ", fact)[0]


class TableRows:
    """The rows of all the tables, numbered on from one table to the next."""

    def __init__(self, rulebook: Rulebook) -> None:
        rows = [(table.name, row) for table in rulebook.tables.values() for row in table.rows]
        self.rows, self.tables = [row for _, row in rows], np.array([table for table, _ in rows])
        #: A policy tells results apart by their words, so rows with the same words share a label.
        words = {canonical(row.result): row.result for row in self.rows}
        self.labels = list(words.values())
        places = {key: place for place, key in enumerate(words)}
        self.label_of = np.array([places[canonical(row.result)] for row in self.rows], np.intp)
        self._masks: dict[tuple[tuple[str, ...], bool], Mask] = {}

    def of_table(self, table: str) -> list[int]:
        return [int(row) for row in (self.tables == table).nonzero()[0]]

    def labelled(self, labels: tuple[str, ...], is_in: bool) -> Mask:
        """For each row, whether it has one of the labels; or else whether it has none."""
        if (labels, is_in) not in self._masks:
            places = [self.labels.index(label) for label in labels]
            self._masks[labels, is_in] = np.isin(self.label_of, places, invert=not is_in)
        return self._masks[labels, is_in]


class Predicate(Protocol):
    def holds(self, known: "Observations") -> Mask: ...


class Observations:
    """The facts at some decisions: a column for each fact, with an entry for each decision."""

    def __init__(
        self, rows: TableRows, columns: Mapping[str, Array], size: int, part: slice = slice(None)
    ) -> None:
        self.rows, self.columns, self.size, self._part = rows, columns, size, part
        self._held: dict[Predicate, Mask] = {}
        self._values: dict[str, list[float]] = {}

    def __getitem__(self, fact: str) -> Array:
        """Whole numbers come in narrow types, so they must be widened to be added."""
        if fact in self.columns:
            return self.columns[fact][self._part]
        name, _, table = fact.partition(" in ")
        if name + ROW in self.columns:
            return np.asarray(self.rows.tables == table, np.int8).take(self.rows_of(name))
        return np.zeros(self.size, np.int8)  # this place in the rules is not handed it

    def holds(self, test: Predicate) -> Mask:
        """Many cards share a test, so its answers are kept."""
        if (held := self._held.get(test)) is None:
            held = self._held[test] = test.holds(self)
        return held

    def values_of(self, fact: str) -> list[float]:
        """The different values that a fact takes, in order."""
        if fact not in self._values:
            self._values[fact] = np.unique(self[fact]).tolist()
        return self._values[fact]

    def rows_of(self, result: str) -> Index:
        return np.asarray(self[result + ROW], np.intp)

    def labels_of(self, result: str) -> Index:
        return self.rows.label_of.take(self.rows_of(result))

    def tables_of(self, result: str) -> list[str]:
        """The tables that it came from."""
        return list(dict.fromkeys(self.rows.tables.take(np.unique(self.rows_of(result))).tolist()))

    def sources(self) -> list[dict[str, str]]:
        """Each combination of tables that the results came from."""
        rows = np.unique([self.rows_of(result) for result in self.results], axis=-1)
        tables = dict.fromkeys(map(tuple, self.rows.tables[rows.T].tolist())) if rows.size else {}
        return [dict(zip(self.results, drawn, strict=True)) for drawn in tables]

    def window(self, start: int, end: int) -> "Observations":
        """A run of the decisions, without copying."""
        return Observations(self.rows, self.columns, end - start, slice(start, end))

    def at(self, places: Index) -> "Observations":
        columns = {fact: self[fact].take(places) for fact in self.columns}
        return Observations(self.rows, columns, len(places))

    @cached_property
    def results(self) -> list[str]:
        """The values handed to the choice that are rows of tables."""
        return [name.removesuffix(ROW) for name in self.columns if name.endswith(ROW)]

    @cached_property
    def rivals(self) -> list[str]:
        """The two results, if there are just two and they come from the same one table."""
        tables = {table for result in self.results for table in self.tables_of(result)}
        return self.results if len(self.results) == 2 and len(tables) == 1 else []

    @cached_property
    def numbers(self) -> list[str]:
        """The facts that are numbers or truths, and that differ from one decision to another."""
        facts = [name for name in self.columns if not name.endswith(ROW)]
        facts += [
            f"{result} in {table}" for result in self.results for table in self.tables_of(result)
        ]
        return [f for f in facts if self.size and 0 < np.ptp(floats(self[f])) < np.inf]


@dataclass(frozen=True)
class Features:
    """The choices that can move a goal, and the facts that a card may read at each."""

    #: Each choice, in the game's order, with its number of answers.
    choices: Mapping[str, int]
    #: The answer of the policy in force, for each choice where it is always the same.
    fixed_answers: Mapping[str, int]
    #: Pairs of a choice and a fact.
    facts: tuple[tuple[str, str], ...]
    #: The kind of number that each fact is.
    dtypes: Mapping[str, ir.DType]
    #: The choices that are asked for one traveller, whose own state they then read.
    personal: frozenset[str]
    #: The goal's own words for some facts, and the number that it compares each with.
    words: Mapping[str, str]
    limits: Mapping[str, float]
    #: For each choice, facts that never fall, each with the limit above which the goal is lost.
    deadlines: Mapping[str, Sequence[tuple[str, float]]]

    @property
    def watch(self) -> Watch:
        return Watch(choices=True, facts=self.facts)


def features_of(scenario: Scenario, measure: Measure, maximize: bool) -> Features:
    book, goal = scenario.rulebook, measure.formula.tree
    words: dict[str, str] = {}
    limits: dict[str, float] = {}
    # Each stage counts afresh, so there no rule can read how near the goal's limits are.
    for side, limit in _comparisons(goal) if len(scenario.stages) == 1 else ():
        if fact := _so_far(book, side.at.words):
            limits[fact] = limit
            words |= {} if fact in book.fields else {fact: side.at.words}
    stages = _stages(scenario, measure, Watch(choices=True))
    live: dict[str, set[ir.Symbol]] = {}
    defaults: dict[str, set[int | None]] = {}
    options, personal = {}, set()
    for decision in _decisions(stages):
        live.setdefault(decision.choice, set()).update(decision.live, ir.reads(decision.default))
        fixed = None if isinstance(decision.default, ir.Expr) else int(decision.default)
        defaults.setdefault(decision.choice, set()).add(fixed)
        options[decision.choice] = decision.options
        personal |= {decision.choice} if decision.who is not None else set()
    gone_by = choices_gone_by(stages[0]) if scenario.from_ else ()
    choices = {n: options[n] for n in book.settings if n in live and n not in gone_by}
    names = list(dict.fromkeys([*words, *_public_names(book)]))
    terms = _useful_facts(scenario, measure, live, names)
    rising = never_falling(stages[0])
    ceilings = [(_so_far(book, side), limit) for side, limit in _ceilings(goal, maximize)]
    return Features(
        choices,
        {
            c: fixed
            for c in choices
            if len(defaults[c]) == 1
            for fixed in defaults[c]
            if fixed is not None
        },
        tuple((choice, fact) for choice in choices for fact in [*terms[choice]][:_MOST_FACTS]),
        {fact: ir.dtype_of(term) for by_fact in terms.values() for fact, term in by_fact.items()},
        frozenset(personal),
        words,
        limits,
        {
            choice: [
                (fact, limit)
                for fact, limit in ceilings
                if fact in limits and _only_rises(terms[choice].get(fact, 0), rising)
            ]
            for choice in choices
            if measure.is_share
        },
    )


def _public_names(book: Rulebook) -> list[str]:
    """What players can watch: all that `describe` lists, and how many of them are left."""
    kinds = (State, Computed, Sum, Max)
    names = [
        field.name for field in book.fields.values() if field.help and isinstance(field, kinds)
    ]
    return [*names, TRAVELLERS] if WIPED_OUT in book.system.fates else names


def _useful_facts(
    scenario: Scenario, measure: Measure, live: Mapping[str, set[ir.Symbol]], names: list[str]
) -> dict[str, dict[str, ir.Term]]:
    """For each choice, the facts that read only live variables and that are always safe to read."""
    everything = Watch(choices=True, facts=tuple((c, name) for c in live for name in names))
    useful: dict[str, dict[str, ir.Term]] = {choice: {} for choice in live}
    unsafe = set()
    for decision in _decisions(_stages(scenario, measure, everything)):
        handed = values_handed(scenario.rulebook, decision.choice)
        for fact, term in decision.facts.items():
            unsafe |= {fact} if _can_fail(term) else set()
            reads = ir.reads(term)
            if (
                reads
                and reads <= live.get(decision.choice, set())
                and subject_of(fact) not in handed
            ):
                useful[decision.choice][fact] = term
    return {
        c: {f: term for f, term in by_fact.items() if f not in unsafe}
        for c, by_fact in useful.items()
    }


def _stages(scenario: Scenario, measure: Measure, watch: Watch) -> Sequence[ir.Stage]:
    return trip_for([scenario], [measure.asked, FATES.asked], watch).program.stages


def _decisions(stages: Sequence[ir.Stage]) -> Iterator[ir.Decide]:
    return (
        statement
        for stage in stages
        for statement in stage.statements()
        if isinstance(statement, ir.Decide)
    )


def _comparisons(tree: Node) -> Iterator[tuple[Node, float]]:
    """Each formula that is compared with a number, and that number."""
    for node in walk(tree):
        match node:
            case OpExpr((sign,), (side, NumberExpr(limit)) | (NumberExpr(limit), side)):
                if sign in COMPARISONS and any(isinstance(part, NameExpr) for part in walk(side)):
                    yield side, limit


def _ceilings(goal: Node, maximize: bool) -> Iterator[tuple[str, float]]:
    """Each formula that must end at or below a limit, if a chance is to have its good outcome."""
    match goal:
        case OpExpr(signs, parts) if set(signs) == {"and" if maximize else "or"}:
            for part in parts:
                yield from _ceilings(part, maximize)
        case OpExpr((sign,), (side, NumberExpr(limit))):
            at_most, below = (("<=", "=="), "<") if maximize else ((">",), ">=")
            if sign in at_most or sign == below:
                yield side.at.words, limit - 1e-6 if sign == below else limit + 1e-6


def _only_rises(term: ir.Term, rising: ir.Symbols) -> bool:
    if isinstance(term, ir.Op) and term.operator is ir.Operator.ADD:
        return all(_only_rises(operand, rising) for operand in term.operands)
    return isinstance(term, ir.Var) and term.symbol in rising


def _so_far(book: Rulebook, text: str) -> str:
    """A formula over metrics as a rule could read it on the way, or "" if that is too long."""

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
    match term:
        case ir.Op(ir.Operator.DIV | ir.Operator.FLOOR_DIV | ir.Operator.MOD, (left, right)):
            return isinstance(right, ir.Expr) or _can_fail(left)
        case ir.Op(operands=parts) | ir.Pick(options=parts):
            return any(map(_can_fail, parts))
    return isinstance(term, ir.Fail)
