"""A measure: one number for each journey, as a formula over its fields at the end."""

from dataclasses import dataclass, replace
from functools import lru_cache

from simcore.compiler.check import Query, typed_game
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.model.rulebook import Rulebook
from simcore.model.system import ARRIVED, FATE
from simcore.syntax.ast import Formula, NameExpr, NumberExpr, OpExpr
from simcore.syntax.lint import refuse_lint
from simcore.syntax.parser import parse_formula


@dataclass(frozen=True)
class Measure:
    name: str
    asked: Query
    #: It is 1 or 0, and its mean is a chance.
    is_share: bool = False
    #: It reads `arrived`, so it says for itself what a journey that never arrives is worth.
    names_arrival: bool = False
    #: It reads that, or a time, so never arriving shows in it.
    sees_failure: bool = False
    #: It reads a time, and gives no value of its own to a journey that never arrives.
    is_time: bool = False
    #: The names in it, and in the metrics that it names.
    reads: frozenset[str] = frozenset()

    @property
    def formula(self) -> Formula:
        return self.asked.formula

    @property
    def counts_all(self) -> bool:
        """Whether its mean is over every journey, and not only over those that arrive."""
        return not self.is_time

    @property
    def prices_failure(self) -> bool:
        """Whether, as a goal, it says for itself what a journey that never arrives is worth."""
        return self.is_share or self.names_arrival


#: A value that no formula comes to.
LEFT_OUT = -1e300
#: Why each journey never arrived, or 0 if it did.
FATES = Measure(FATE, Query(Formula(FATE, NameExpr(FATE))))


def metric(rulebook: Rulebook, name: str, cut_off: bool = False) -> Measure:
    """With `cut_off`, a journey that never arrives has the time at which it was stopped."""
    name = pick("metric", name, rulebook.metrics)
    return _measure(rulebook, name, Query(Formula(name, NameExpr(name)), cut_off), name == ARRIVED)


@lru_cache(maxsize=1_024)
def quantity(rulebook: Rulebook, text: str) -> Measure:
    """A metric, or a formula over metrics. A condition counts as a chance."""
    if canonical(text) in rulebook.metrics:
        return metric(rulebook, text)
    asked = Query(parse_formula(text, rulebook.names))
    refuse_lint(asked.formula)
    typed_game(rulebook).question(asked)
    tree = asked.formula.tree
    is_fate = isinstance(tree, NameExpr) and tree.name in _fates(rulebook)
    return _measure(rulebook, text.strip(), asked, is_fate or asked.formula.is_condition)


def declared(rulebook: Rulebook, name: str, formula: str) -> Measure:
    """A figure that the system itself defines, which may read its private values."""
    with located(name):
        asked = Query(parse_formula(formula, rulebook.names), is_declared=True)
        typed_game(rulebook).question(asked)
    return _measure(rulebook, name, asked, False)


def chance(rulebook: Rulebook, condition: str, option: str = "chance") -> Measure:
    with located(option):
        measure = quantity(rulebook, condition)
        if not measure.is_share:
            raise InputError(f"{quoted(condition)} is not a condition. Compare it, as in x >= 1.")
    return measure


def _measure(rulebook: Rulebook, name: str, asked: Query, is_share: bool) -> Measure:
    names, waiting = set(), asked.formula.names
    while waiting:
        if (read := waiting.pop()) not in names and (field := rulebook.derived.get(read)):
            waiting += parse_formula(str(field.formula), rulebook.names).names
        names.add(read)
    sees_time = not asked.cut_off and not names.isdisjoint(rulebook.times)
    names_arrival = ARRIVED in names
    is_time = sees_time and not (is_share or names_arrival or names & _fates(rulebook))
    return Measure(
        name, asked, is_share, names_arrival, sees_time or names_arrival, is_time, frozenset(names)
    )


def _fates(rulebook: Rulebook) -> set[str]:
    """Those whose names are conditions, since no metric, state or setting has taken them."""
    public = {name for name, field in rulebook.fields.items() if field.help}
    return rulebook.system.fates.keys() - public - rulebook.settings.keys()


def only_where(measure: Measure, condition: Measure) -> Measure:
    """The measure, but `LEFT_OUT` for a journey that does not meet the condition."""
    counted, test = measure.formula, condition.formula
    tree = OpExpr(("if",), (test.tree, counted.tree, NumberExpr(LEFT_OUT)), at=counted.tree.at)
    formula = Formula(f"{counted.text} where {test.text}", tree)
    return replace(measure, name=formula.text, asked=replace(measure.asked, formula=formula))
