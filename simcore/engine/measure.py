"""A measure: one number for each journey, as a formula over its fields at the end."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from simcore.engine.batch import Key
from simcore.engine.fields import FATE, Derived, Max, State, Sum
from simcore.engine.frame import Frame
from simcore.engine.rulebook import ARRIVED, Rulebook
from simcore.engine.scenario import scenario_of
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.formulas.evaluate import evaluate
from simcore.formulas.parse import Language, parse_formula
from simcore.formulas.tree import Formula, Literal, Name, Node, Operation, rewritten, walk
from simcore.whole import Values, counted


@dataclass(frozen=True)
class Measure:
    name: str
    #: Over fields and settings alone: derived metrics are written out.
    formula: Formula
    #: It is 1 or 0, and its mean is a share of every journey, not only of those that arrive.
    is_share: bool = False
    #: It reads `arrived`, so it says for itself what a journey that never arrives is worth.
    names_arrival: bool = False

    @property
    def counts_all(self) -> bool:
        """Whether its mean is over every journey, and not only over those that arrive."""
        return self.is_share or self.names_arrival

    def of(self, frame: Frame) -> Values:
        """The measure for each journey of a batch that has been played."""
        batch = frame.batch

        def lookup(node: Any) -> Values:
            field = batch.fields.get(node.name)
            if isinstance(field, Sum | Max):
                return batch.count(node.name).values
            if isinstance(field, State):
                return frame.column(Key(node.name)).values
            return batch.numbers(Key(node.name))

        return np.broadcast_to(finished(evaluate(self.formula, lookup)), batch.size)


#: Why each journey never arrived, or 0 if it did.
FATES = Measure(FATE, Formula(FATE, Name(FATE)))
_HAS_ARRIVED = Operation(("==",), (Name(FATE), Literal(0)))


def finished(values: Values) -> Values:
    """Truths as numbers, and as infinite whatever an infinite time has left undefined."""
    if values.dtype.kind == "f" and np.isnan(values).any():
        return np.where(np.isnan(values), np.inf, values)
    return counted(values)


def fields_read(measures: Iterable[Measure]) -> set[str]:
    return {FATE, *(name for measure in measures for name in measure.formula.names)}


def end_language(rulebook: Rulebook) -> Language:
    """What can be asked of a finished journey."""
    state = [
        f.name
        for f in rulebook.fields.values()
        if isinstance(f, State) and f.help and not (f.per_traveller or f.fixed)
    ]
    settings = [name for name in rulebook.numeric_settings if name not in rulebook.fields]
    return Language(list(dict.fromkeys([*rulebook.metrics, *state, *settings])))


def metric(rulebook: Rulebook, name: str, cut_off: bool = False) -> Measure:
    """With `cut_off`, a journey that never arrives has the time at which it was stopped."""
    name = pick("metric", name, rulebook.metrics)
    tree = _written_out(rulebook, Name(name), cut_off)
    return _measure(name, Formula(name, tree), is_share=name == ARRIVED)


def quantity(rulebook: Rulebook, text: str) -> Measure:
    """A metric, or a formula over metrics. A condition counts as a chance."""
    if canonical(text) in rulebook.metrics:
        return metric(rulebook, text)
    formula = parse_formula(text, end_language(rulebook))
    tree = _written_out(rulebook, formula.tree, False)
    return _measure(text.strip(), Formula(formula.text, tree), formula.is_condition)


def declared(rulebook: Rulebook, name: str, formula: str) -> Measure:
    """A figure that the system itself defines, which may read its private values."""
    tree = _written_out(rulebook, _derived(rulebook, Derived("", formula=formula)), False)
    return _measure(name, Formula(formula, tree))


def chance(rulebook: Rulebook, condition: str) -> Measure:
    with located("chance"):
        measure = quantity(rulebook, condition)
        if not measure.is_share:
            raise InputError(f"{quoted(condition)} is not a condition. Compare it, as in x >= 1.")
    return measure


def _measure(name: str, formula: Formula, is_share: bool = False) -> Measure:
    return Measure(name, formula, is_share, _HAS_ARRIVED in walk(formula.tree))


def _written_out(rulebook: Rulebook, tree: Node, cut_off: bool) -> Node:
    def rewrite(node: Node) -> Node | None:
        if node == Name(ARRIVED):
            return _HAS_ARRIVED
        field = rulebook.fields.get(node.name) if isinstance(node, Name) else None
        if not isinstance(field, Derived):
            return None
        inner = _written_out(rulebook, _derived(rulebook, field), cut_off or field.is_time)
        endless = field.is_time and not cut_off
        return Operation(("endless",), (inner, Name(FATE))) if endless else inner

    return rewritten(tree, rewrite)


@lru_cache(maxsize=256)
def _derived(rulebook: Rulebook, field: Derived) -> Node:
    """A derived metric may read the ones declared before it, so none can loop."""
    order = [*rulebook.fields, field.name]
    names = [
        name
        for place, (name, other) in enumerate(rulebook.fields.items())
        if isinstance(other, Sum | Max | State) or place < order.index(field.name)
    ]
    settings = scenario_of(Rulebook(rulebook.system), {}).values
    with located(f"the metric {field.name}"):
        return parse_formula(field.formula, Language([*names, *settings, ARRIVED])).tree
