"""What a sample cannot show of itself: a result too rare to have come up, or a tail too heavy.

The first is read from the rules, by abstract interpretation of their syntax trees: each value is
replaced by its rough size and by how far one roll can move it. The order of statements is ignored,
so a figure depends only on its own scenario and measure, never on what was played beside them.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from simcore.arrays import Floats, Mask, floats
from simcore.compiler.measure import Measure
from simcore.model.rulebook import Rulebook
from simcore.model.system import JOURNEY, LASTED, ON_ROLL, PARTY, Max, Repeat, State, Sum
from simcore.runtime.histogram import Histogram
from simcore.runtime.scenario import Scenario
from simcore.syntax import ast
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

#: One number for all the scenarios, or one for each.
Amount: TypeAlias = float | Floats

#: Names are followed this deep, which is far past any real game and well within Python's stack.
_DEEPEST = 40


class Reach(NamedTuple):
    """An abstract value."""

    size: Amount = 0
    #: How far one roll can move it.
    jump: Amount = 0
    is_signed: bool = False
    #: It can multiply itself, as a stake that is doubled does.
    compounds: bool = False
    #: The names that it reads and that are still being worked out.
    cycle: frozenset[str] = frozenset()


def _most(left: Amount, right: Amount) -> Amount:
    """NumPy is many times slower than Python on two plain numbers, which most of these are."""
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return floats(np.maximum(left, right))
    return max(left, right)


def _least(left: Amount, right: Amount) -> Amount:
    return -_most(-left, -right)


def _joined(parts: Sequence[Reach]) -> Reach:
    """The least upper bound."""
    whole, *rest = parts or [Reach()]
    for part in rest:
        whole = Reach(
            _most(whole.size, part.size),
            _most(whole.jump, part.jump),
            whole.is_signed or part.is_signed,
            whole.compounds or part.compounds,
            whole.cycle | part.cycle,
        )
    return whole


def _one_of(parts: Sequence[Reach]) -> Reach:
    """Luck decides which of them it is."""
    whole = _joined(parts)
    least = reduce(_least, (part.size for part in parts if not part.cycle), whole.size)
    return whole._replace(jump=_most(whole.jump, whole.size - least * (not whole.is_signed)))


def _product(left: Reach, right: Reach) -> Reach:
    whole = _joined([left, right])
    jump = _most(left.size * right.jump, right.size * left.jump)
    compounds = whole.compounds or bool(whole.cycle)
    return whole._replace(size=left.size * right.size, jump=jump, compounds=compounds)


def _constant(value: object) -> Reach:
    """Of a number, or the largest of a setting's values for each traveller or stage."""
    if isinstance(value, tuple | list):
        return _joined(list(map(_constant, value)))
    if isinstance(value, int | float) and math.isfinite(value):
        return Reach(abs(float(value)), 0, value < 0)
    return Reach(1)


@dataclass(frozen=True)
class _Position:
    """Where a statement stands."""

    #: Luck may decide whether it is played.
    is_chancy: bool = False
    #: How many times it is then played, and the names in the test of the `while` around it.
    times: ast.Node | None = None
    countdowns: tuple[str, ...] = ()


_CHANCY = _Position(is_chancy=True)
#: A sign such as "+=", the amount, and where it stands.
_Assignment: TypeAlias = tuple[str, ast.Node, _Position]


class _Assignments:
    """All that can be given to each name. A rule's answer goes under its name and "()"."""

    def __init__(self, rulebook: Rulebook) -> None:
        #: Each kind once, in order.
        self.to: dict[str, dict[_Assignment, None]] = defaultdict(dict)
        self._book, self._seen = rulebook, set[tuple[str, _Position]]()
        self._waiting = [(JOURNEY, _Position()), (ON_ROLL, _CHANCY)]
        for name, field in rulebook.fields.items():
            for part in ("start", "value"):
                self._formula(name, getattr(field, part, None))
            if isinstance(field, State) and field.after:
                self._waiting.append((field.after.words.strip(), _CHANCY))
        for name, metric in rulebook.derived.items():
            self._formula(name, metric.formula)
        for table in rulebook.tables.values():
            for text in rulebook.effects(table):
                self._block(rulebook.statements(text, is_effect=True), "", _CHANCY)
        while self._waiting:
            call = name, context = self._waiting.pop()
            if (rule := rulebook.system.rules.get(name)) and call not in self._seen:
                self._seen.add(call)
                self._block(rulebook.statements(rule.text), name, context)

    def _assign(self, name: str, sign: str, amount: ast.Node, context: _Position) -> None:
        self.to[name][sign, amount, context] = None

    def _formula(self, name: str, text: object) -> None:
        if isinstance(text, int | float):
            self._assign(name, "=", ast.NumberExpr(text), _Position())
        elif isinstance(text, str | Text):
            tree = parse_formula(text, self._book.names).tree
            self._assign(name, "=", tree, _Position())
            self._calls_in(tree)

    def _call(self, name: str, values: Sequence[ast.Node], context: _Position) -> None:
        if rule := self._book.system.rules.get(name):
            for taken, value in zip(rule.takes, values, strict=False):
                self._assign(taken, "let", value, context)
            self._waiting.append((name, context))

    def _calls_in(self, formula: ast.Node) -> None:
        for node in ast.walk(formula):
            if isinstance(node, ast.CallExpr):
                self._call(node.name, node.values, _CHANCY)

    def _block(self, block: ast.StmtList, rule: str, context: _Position) -> None:
        for statement in block:
            chancy = replace(context, is_chancy=True, times=None)
            for part in vars(statement).values():
                if isinstance(part, ast.Node):
                    self._calls_in(part)
            match statement:
                case ast.AssignStmt(target, sign, amount):
                    self._assign(target.name, sign, amount, context)
                case ast.ReturnStmt(value) if value:
                    self._assign(f"{rule}()", "let", value, context)
                case ast.CallStmt(name, values):
                    self._call(name.name, values, context)
                case ast.IfStmt(test, then, otherwise):
                    inner = context if _is_settled(self._book, test) else chancy
                    self._block(then, rule, inner)
                    self._block(otherwise, rule, inner)
                    if any(
                        isinstance(step, ast.ReturnStmt | ast.StopStmt)
                        for step in (*then, *otherwise)
                    ):
                        context = inner
                case ast.WhileStmt(test, body):
                    names = tuple(ast.Formula("", test).names)
                    self._block(body, rule, replace(chancy, countdowns=names))
                case ast.RepeatStmt(times, body):
                    self._block(body, rule, replace(context, times=times))
                case ast.ForStmt(which, test, _, body):
                    party = ast.NameExpr(PARTY) if which == "each" else None
                    self._block(body, rule, replace(chancy if test else context, times=party))


_assignments = lru_cache(maxsize=64)(_Assignments)


def _is_settled(rulebook: Rulebook, test: ast.Node) -> bool:
    """Whether the settings alone decide it."""
    return all(
        node.name in rulebook.settings and node.name not in rulebook.fields
        if isinstance(node, ast.NameExpr)
        else isinstance(node, ast.NumberExpr | ast.StringExpr | ast.OpExpr | ast.MemberExpr)
        for node in ast.walk(test)
    )


class _Evaluator:
    """For scenarios that share a rulebook."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        self._scenarios, self._book = scenarios, scenarios[0].rulebook
        self._assigned = _assignments(self._book).to
        self._known: dict[str, Reach] = {}
        self._depth = 0

    def of(self, node: ast.Node) -> Reach:
        match node:
            case ast.NumberExpr(value):
                return _constant(value)
            case ast.NameExpr(name):
                return self._of_name(name)
            case ast.CallExpr(name) if name in self._book.system.rules:
                return self._of_name(f"{name}()")
            case ast.CallExpr("total" | "highest" | "lowest", (value,)):
                return self.of(value)
            case ast.DiceExpr(count, sides):
                faces = _joined([self.of(sides), _constant(node.faces)])
                total = _product(self.of(count), faces._replace(size=(faces.size + 1) / 2))
                return total._replace(jump=_most(total.jump, faces.size))
            case ast.CountExpr(throw):
                return self.of(throw.count)._replace(jump=1)
            case ast.MemberExpr(whose, part):
                return self._of_member(whose, part)
            case ast.OpExpr(("if",), (test, *parts)):
                return (_joined if _is_settled(self._book, test) else _one_of)(
                    list(map(self.of, parts))
                )
            case ast.OpExpr(signs, parts) if not ast.Formula("", node).is_condition:
                first, *rest = map(self.of, parts)
                for place, other in enumerate(rest):
                    first = _operated(signs[min(place, len(signs) - 1)], first, other)
                return first
        return Reach(1, 1)

    def _of_member(self, whose: ast.Node, part: str) -> Reach:
        book = self._book
        if (
            isinstance(whose, ast.NameExpr)
            and whose.name in book.options
            and _is_settled(book, whose)
        ):
            values = book.options[whose.name].values
            return self._of_each(
                [values.get(stage[whose.name], {}).get(part) for stage in scenario.stages]
                for scenario in self._scenarios
            )
        found: list[object] = [
            by_part.get(part, 0)
            for o in book.options.values()
            for by_part in o.values.values()
            if part in by_part
        ]
        for table in book.tables.values():
            columns = ["worth", *table.columns]
            if part in columns:
                found += [(row.worth, *row.values)[columns.index(part)] for row in table.rows]
        return _one_of(list(map(_constant, set(found))))

    def _of_each(self, values: Iterable[object]) -> Reach:
        parts = list(map(_constant, values))
        if len(set(parts)) == 1:
            return parts[0]
        return Reach(
            np.array([part.size for part in parts], float), 0, any(p.is_signed for p in parts)
        )

    def _of_name(self, name: str) -> Reach:
        if name not in self._known:
            self._known[name] = Reach(1, 1, cycle=frozenset([name]))
            self._depth += 1
            reach = self._worked_out(name) if self._depth < _DEEPEST else Reach(1, 1)
            self._depth -= 1
            self._known[name] = reach._replace(cycle=reach.cycle - {name})
        return self._known[name]

    def _worked_out(self, name: str) -> Reach:
        book, field = self._book, self._book.fields.get(name)
        if not field and name in book.settings:
            return self._of_each(scenario.values.get(name) for scenario in self._scenarios)
        if name == LASTED and name not in book.names:
            return self._of_name(book.duration)
        given, added = [Reach()] * isinstance(field, Sum | Max), []
        is_chancy = False
        for sign, amount, context in self._assigned.get(name, ()):
            reach = self.of(amount)
            if amount == ast.NameExpr(name) and name in book.settings and sign == "=":
                reach = self._of_each(scenario.values.get(name) for scenario in self._scenarios)
            if sign in ("+=", "-="):
                added.append(self._added(name, sign, reach, context))
            else:
                given.append(reach)
                is_chancy |= context.is_chancy
        whole = _joined([(_one_of if is_chancy else _joined)(given), *added])
        if isinstance(field, State) and field.floor is not None and field.ceiling is not None:
            low, high = (self._of_bound(bound) for bound in (field.floor, field.ceiling))
            span = low.size + high.size
            return Reach(_least(whole.size, span), _least(whole.jump, span), low.is_signed)
        return whole

    def _of_bound(self, bound: int | str | Text) -> Reach:
        if isinstance(bound, int):
            return _constant(bound)
        return self.of(parse_formula(bound, self._book.names).tree)

    def _added(self, name: str, sign: str, amount: Reach, context: _Position) -> Reach:
        compounds = amount.compounds or (sign == "+=" and name in amount.cycle)
        if context.times:
            amount = _product(amount._replace(cycle=frozenset()), self.of(context.times))
        jump = _most(amount.jump, amount.size * context.is_chancy)
        for countdown in context.countdowns:  # a jump in what a loop counts down adds rounds
            steps = [self.of(by) for how, by, _ in self._assigned.get(countdown, ()) if how == "-="]
            if steps and countdown != name:
                rounds = self._of_name(countdown).jump / _most(_joined(steps).size, 1)
                jump = _most(jump, amount.size * rounds)
        return Reach(amount.size, jump, amount.is_signed or sign == "-=", compounds, amount.cycle)


def _operated(sign: str, left: Reach, right: Reach) -> Reach:
    whole = _joined([left, right])
    if sign == "*":
        return _product(left, right)
    if sign in ("/", "//"):
        by = np.where((right.jump == 0) & (right.size > 0), right.size, _most(right.size, 1))
        return whole._replace(size=left.size / by, jump=left.jump / by)
    if sign == "%":
        return right._replace(jump=right.size)
    if sign == "min" and not whole.is_signed:  # a fixed part caps the other
        cap = _least(*(np.where(part.jump == 0, part.size, np.inf) for part in (left, right)))
        return whole._replace(size=_least(whole.size, cap), jump=_least(whole.jump, cap))
    doubles = sign == "+" and bool(left.cycle & right.cycle)
    return whole._replace(
        is_signed=whole.is_signed or sign == "-", compounds=whole.compounds or doubles
    )


def _python_numbers(steps: Iterable[Any]) -> Iterator[float]:
    """Of a rule in Python, only the numbers that are written in it can be read."""
    for step in steps:
        if isinstance(step, Repeat):
            yield from _python_numbers(step.steps)
        for value in getattr(getattr(step, "__code__", None), "co_consts", ()):
            yield float(_constant(value).size)


@dataclass(frozen=True)
class Exposure:
    """What the rules could do to a measure, in each scenario."""

    #: How far one result could move it.
    jump: Floats
    is_signed: Mask
    compounds: Mask

    def at(self, places: list[int]) -> "Exposure":
        return Exposure(self.jump[places], self.is_signed[places], self.compounds[places])


def exposure(scenarios: Sequence[Scenario], measure: Measure) -> Exposure:
    count = len(scenarios)
    found = Exposure(np.ones(count), np.zeros(count, bool), np.zeros(count, bool))
    if measure.is_share:
        return found
    groups: dict[Rulebook, list[int]] = defaultdict(list)
    for place, scenario in enumerate(scenarios):
        groups[scenario.rulebook].append(place)
    for rulebook, places in groups.items():
        with np.errstate(all="ignore"):
            reach = _Evaluator([scenarios[place] for place in places]).of(measure.formula.tree)
        system = rulebook.system
        written = max(_python_numbers([*system.procedure, *system.actions.values()]), default=0)
        found.jump[places] = np.fmax(reach.jump, written)
        found.is_signed[places], found.compounds[places] = reach.is_signed, reach.compounds
    return found


def largest_step(scenarios: Sequence[Scenario], measure: Measure) -> float:
    """The most that one result could move the measure, in any of the scenarios."""
    return max(1, float(exposure(scenarios, measure).jump.max()))


class Tail(IntEnum):
    LIGHT = 0
    #: A result twice as far out as any seen is to be expected.
    LONG = 1
    #: The variance may be infinite.
    HEAVY = 2


def tail_of(sample: Histogram, compounds: bool) -> Tail:
    """How slowly one scenario's extremes fall away.

    The variance is infinite when the extreme value index is 1/2 or more. That index is
    estimated from the largest distances from the median, as in Hill (1975), "A simple general
    approach to inference about the tail of a distribution". A few big results give a high index
    too, so the tail must also fill several octaves. Where the rules compound, fewer will do.
    """
    n = int(sample.weight.sum())
    median = sample.value[sample.weight.cumsum().searchsorted(n / 2)]
    distance = np.abs(sample.value - median)
    order = distance.argsort()[::-1][: np.count_nonzero(distance)]
    wanted = max(20, int(1.5 * math.sqrt(n)))
    counts = np.diff(np.minimum(sample.weight[order].cumsum(), wanted), prepend=0)
    tail = distance[order].repeat(counts)
    if len(tail) < 5:
        return Tail.LIGHT
    logs = np.log(tail / tail[-1])
    octaves = len(set(np.floor(logs / math.log(2) + 1e-9).tolist()))
    index, top = logs.mean(), logs[: max(5, len(logs) // 3)]
    # Doubled values fall on few levels, and cutting one level short overstates the index.
    with_ties = logs.sum() / sample.weight[distance >= tail[-1]].sum()
    if compounds and index > 0.35 and with_ties > 0.22 and octaves >= 3:
        return Tail.HEAVY
    if min(index, top.mean() - top[-1]) > 0.6 and octaves >= 5:
        return Tail.HEAVY
    return Tail.LONG if index > 0.5 and octaves >= 4 else Tail.LIGHT
