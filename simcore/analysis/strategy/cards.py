"""A card: for each choice, a decision list that says when to depart from the policy in force.

The first line of a list that applies gives the answer (Rivest, "Learning decision lists", 1987).
Where none does, the policy in force answers. An answer is an option's number: no is 0, yes is 1.
A card can answer a batch of decisions, and can be saved as formulas that give the same answers.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from simcore.analysis.strategy.facts import Observations, options_of
from simcore.arrays import Floats, Ints, Mask
from simcore.model.settings import written
from simcore.runtime.scenario import Scenario
from simcore.solvers.mdp.state_graph import Policy
from simcore.syntax.parser import MAX_LENGTH

#: One more line says to play as set otherwise, which makes a dozen.
MAX_LINES = 11
MAX_TESTS, MAX_LABELS = 3, 6
#: What a "not" adds to a card's complexity, where a plain test adds 1.
_NEGATION = 0.4


def is_truth(fact: str) -> bool:
    """Whether a fact is written as a condition, such as `gain in mishaps`."""
    return bool(re.fullmatch(r'\w+ (in \w+|== (\w+|".*"))', fact))


@dataclass(frozen=True)
class ThresholdTest:
    """A fact is above a limit, or else is at most that."""

    fact: str
    is_above: bool
    limit: float

    def holds(self, known: Observations) -> Mask:
        return known[self.fact] > self.limit if self.is_above else known[self.fact] <= self.limit

    @property
    def formula(self) -> str:
        if is_truth(self.fact):
            return self.fact if self.is_above else f"not {self.fact}"
        return f"{_operand(self.fact)} {'>' if self.is_above else '<='} {_literal(self.limit)}"

    @property
    def complexity(self) -> float:
        return 1


@dataclass(frozen=True)
class Clock:
    """A whole number that moves one way as a journey goes on, such as the day."""

    fact: str
    #: The values that get a column in a card's grid. Any beyond them count as the nearest.
    first: int
    last: int
    rises: bool = True
    #: The facts that are worth setting against it.
    paced: frozenset[str] = field(default=frozenset(), compare=False)

    def ticks(self, known: Observations) -> Ints:
        """How far past `first` it is at each decision."""
        ticks = known[self.fact].astype(np.intp) - self.first
        return np.minimum(np.maximum(ticks, 0), self.last - self.first)


@dataclass(frozen=True)
class ScheduleTest:
    """A threshold whose limit moves with a clock: `limit` at first, and `slope` more each tick."""

    fact: str
    is_above: bool
    limit: float
    clock: Clock
    slope: float

    @cached_property
    def limits(self) -> Floats:
        """The limit at each tick, rounded down."""
        return np.floor(self.limit + self.slope * np.arange(self.clock.last - self.clock.first + 1))

    def holds(self, known: Observations) -> Mask:
        limits = self.limits.take(
            known[self.clock.fact].astype(int) - self.clock.first, mode="clip"
        )
        is_above: Mask = known[self.fact] > limits
        return is_above if self.is_above else ~is_above

    @property
    def formula(self) -> str:
        clock, at_zero = self.clock, self.limit - self.slope * self.clock.first
        tick = f"min(max({clock.fact}, {clock.first}), {clock.last})"
        limit = f"{_literal(at_zero)} {'-+'[self.slope > 0]} {_literal(abs(self.slope))} * {tick}"
        if at_zero % 1 or self.slope % 1:
            limit = f"({limit}) // 1"
        return f"{_operand(self.fact)} {'>' if self.is_above else '<='} {limit}"

    @property
    def complexity(self) -> float:
        return 1.5 + 0.04 * len(self.limits)


@dataclass(frozen=True)
class MembershipTest:
    """A result that the choice is handed is one of these, or else is none of them."""

    result: str
    is_in: bool
    labels: tuple[str, ...]

    def holds(self, known: Observations) -> Mask:
        return known.rows.labelled(self.labels, self.is_in).take(known.rows_of(self.result))

    @property
    def formula(self) -> str:
        sign, word = ("==", " or ") if self.is_in else ("!=", " and ")
        text = word.join(f"{self.result} {sign} {_quoted(label)}" for label in self.labels)
        return f"({text})" if self.is_in and len(self.labels) > 1 else text

    @property
    def complexity(self) -> float:
        return 0.6 + 0.2 * len(self.labels) + _NEGATION * (not self.is_in)


Test: TypeAlias = ThresholdTest | ScheduleTest | MembershipTest


def all_hold(tests: Sequence[Test], known: Observations) -> Mask:
    if not tests:
        return np.ones(known.size, np.bool_)
    held = known.holds(tests[0])
    for test in tests[1:]:
        held = held & known.holds(test)
    return held


@dataclass(frozen=True)
class CardLine:
    """Give this answer when all the tests hold."""

    answer: int
    tests: tuple[Test, ...] = ()

    @property
    def lines(self) -> tuple["CardLine", ...]:
        return (self,)

    @property
    def is_final(self) -> bool:
        return not self.tests

    @property
    def reads_only_results(self) -> bool:
        return all(isinstance(test, MembershipTest) or " in " in test.fact for test in self.tests)

    @cached_property
    def complexity(self) -> float:
        if not self.tests:
            return 0.5
        nots = sum(isinstance(test, MembershipTest) and not test.is_in for test in self.tests)
        if self.reads_only_results:  # such lines are printed as one table
            return sum(test.complexity - 0.5 for test in self.tests) + 0.3
        negations = (not self.answer) * (1 + 2 * nots)
        return 1 + _NEGATION * negations + sum(test.complexity for test in self.tests)


@dataclass(frozen=True)
class ResultRanking:
    """For a yes or no between two results: yes if `second` ranks higher, and no if `first` does.

    Each of `extremes` ranks lowest (or, with True, highest) of those that are still unranked.
    Between two results that it does not name, it is silent.
    """

    first: str
    second: str
    extremes: tuple[tuple[str, bool], ...]
    is_final, reads_only_results = False, True

    @cached_property
    def lines(self) -> tuple[CardLine, ...]:
        lines: list[CardLine] = []
        for label, is_highest in self.extremes:
            no, yes = (self.first, self.second) if is_highest else (self.second, self.first)
            lines.append(CardLine(0, (MembershipTest(no, True, (label,)),)))
            lines.append(CardLine(1, (MembershipTest(yes, True, (label,)),)))
        return tuple(lines)

    @property
    def complexity(self) -> float:
        return 0.5 + 0.15 * len(self.extremes)


Clause: TypeAlias = CardLine | ResultRanking
DecisionList: TypeAlias = tuple[Clause, ...]


def answers_of(clauses: Sequence[Clause], known: Observations, default: Policy) -> Policy:
    """`default` has the answers of the policy in force."""
    answers = default
    for clause in reversed(clauses):
        for line in reversed(clause.lines):
            # On small integers this is several times quicker than `np.where`.
            answers = answers + all_hold(line.tests, known) * (line.answer - answers)
    return answers


def facts_read(clauses: DecisionList) -> Iterator[str]:
    for test in (test for clause in clauses for line in clause.lines for test in line.tests):
        if not isinstance(test, MembershipTest):
            yield test.fact
        if isinstance(test, ScheduleTest):
            yield test.clock.fact


def tidied(clauses: Iterable[Clause]) -> DecisionList:
    """Without repeats, and without lines that can never change an answer."""
    kept: list[Clause] = []
    for clause in clauses:
        if isinstance(clause, CardLine) and len(set(clause.tests)) < len(clause.tests):
            clause = replace(clause, tests=tuple(dict.fromkeys(clause.tests)))
        if clause.lines and clause not in kept and not (kept and kept[-1].is_final):
            kept.append(clause)
    while kept[1:] and kept[-1].is_final:
        if {line.answer for line in kept[-2].lines} != {kept[-1].lines[0].answer}:
            break
        del kept[-2]
    return tuple(kept)


def complexity_of(clauses: DecisionList) -> float:
    """How much there is to read."""
    return sum(clause.complexity for clause in clauses)


@dataclass(frozen=True)
class Instruction:
    """One numbered line of a printed card: some clauses of one choice that are read as one."""

    choice: str
    clauses: DecisionList


@dataclass(frozen=True)
class Card:
    #: Each choice that it changes, in alphabetical order, with its decision list.
    lists: tuple[tuple[str, DecisionList], ...] = ()

    @cached_property
    def by_choice(self) -> dict[str, DecisionList]:
        return dict(self.lists)

    def __getitem__(self, choice: str) -> DecisionList:
        return self.by_choice.get(choice, ())

    def __bool__(self) -> bool:
        return bool(self.lists)

    def with_list(self, choice: str, clauses: Iterable[Clause]) -> "Card":
        every = self.by_choice | {choice: tidied(clauses)}
        return Card(tuple((name, every[name]) for name in sorted(every) if every[name]))

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [Instruction(c, some) for c, clauses in self.lists for some in _read_as_one(clauses)]

    def without(self, choice: str, some: DecisionList) -> "Card":
        return self.with_list(choice, (clause for clause in self[choice] if clause not in some))

    def differences(self, other: "Card") -> list[str]:
        """The choices for which the two have different lists."""
        return [c for c in self.by_choice | other.by_choice if self[c] != other[c]]

    @cached_property
    def complexity(self) -> float:
        return sum(complexity_of(clauses) for _, clauses in self.lists)

    def policies(self, scenario: Scenario) -> dict[str, str]:
        """The card as a formula for each choice that it changes."""
        return {
            choice: _formula(
                clauses, scenario.values[choice], options_of(scenario.rulebook, choice)
            )
            for choice, clauses in self.lists
        }

    def fits(self, scenario: Scenario) -> bool:
        """Whether it is short enough to print, and can be saved as formulas."""
        # No formula can fall back on a policy that differs by stage.
        if any(
            type(scenario.values[c]) is tuple and not clauses[-1].is_final
            for c, clauses in self.lists
        ):
            return False
        lengths = map(len, self.policies(scenario).values())
        return len(self.instructions) <= MAX_LINES and max(lengths, default=0) <= MAX_LENGTH

    def played_in(self, scenario: Scenario) -> Scenario:
        return scenario.changed(**self.policies(scenario))


def _read_as_one(clauses: DecisionList) -> list[DecisionList]:
    """Closing lines about results make one table, and "when A; otherwise never" makes one line."""
    start = len(clauses)
    while start and clauses[start - 1].reads_only_results:
        start -= 1
    if start == 1 and len(clauses) == 2 and clauses[1].is_final and len(clauses[0].lines) == 1:
        return [clauses]
    return [*((clause,) for clause in clauses[:start]), *filter(None, [clauses[start:]])]


def _formula(clauses: DecisionList, default: object, options: Sequence[str]) -> str:
    lines = [line for clause in clauses for line in clause.lines]
    if not options:
        return _condition(lines, written(default))
    rest = _quoted(default) if isinstance(default, str) else f"({written(default)})"
    for line in reversed(lines):
        answer = _quoted(options[line.answer])
        rest = f"{answer} if {_conjunction(line)} else {rest}" if line.tests else answer
    return options[lines[0].answer] if lines[0].is_final else rest


def _condition(lines: Sequence[CardLine], default: str) -> str:
    """A yes-or-no decision list as one condition."""
    rest, is_ours = default, False
    for line in reversed(lines):
        tests, answer = _conjunction(line), written(bool(line.answer))
        if not tests or rest == answer:
            rest = answer
        elif rest in ("true", "false"):
            rest, is_ours = tests if line.answer else f"not ({tests})", True
        elif line.answer:
            rest, is_ours = f"{tests} or {rest if is_ours else f'({rest})'}", True
        else:
            rest, is_ours = f"not ({tests}) and ({rest})", True
    return rest


def _conjunction(line: CardLine) -> str:
    text = " and ".join(test.formula for test in line.tests)
    is_one_list = len(line.tests) == 1 and isinstance(line.tests[0], MembershipTest)
    return text[1:-1] if is_one_list and text.startswith("(") else text


def _operand(fact: str) -> str:
    return f"({fact})" if " " in fact else fact


def _literal(number: float) -> str:
    return f"{number + 0.0:.9f}".rstrip("0").rstrip(".")


def _quoted(words: str) -> str:
    return f'"{words}"' if "'" in words else f"'{words}'"


def can_be_quoted(label: str) -> bool:
    return bool(label) and label.isprintable() and len(set(label) & set("\"'“”„‘’")) <= 1


def neighbours(clauses: DecisionList) -> Iterator[DecisionList]:
    """The list with one line or test dropped, or with one limit moved by a little."""
    for place, clause in enumerate(clauses):
        before, after = clauses[:place], clauses[place + 1 :]
        yield tidied(before + after)
        for at, test in enumerate(clause.tests if isinstance(clause, CardLine) else ()):
            assert isinstance(clause, CardLine)
            for middle in ((), *zip(nudged(test))):
                tests = (*clause.tests[:at], *middle, *clause.tests[at + 1 :])
                yield tidied((*before, CardLine(clause.answer, tests), *after))


def nudged(test: Test) -> Iterator[ThresholdTest | ScheduleTest]:
    """The test with its limit moved up or down. A schedule can also tilt about either end."""
    if isinstance(test, MembershipTest) or is_truth(test.fact):
        return
    size = max(1, round(abs(test.slope) / 4)) if isinstance(test, ScheduleTest) else 1
    for step in (-size, size):
        yield replace(test, limit=test.limit + step)
        if isinstance(test, ScheduleTest):
            ticks = len(test.limits) - 1
            tilt = step * (0.5 if ticks < 6 else 0.25)
            if slope := test.slope + tilt:
                yield replace(test, slope=slope)
                yield replace(test, slope=slope, limit=test.limit - tilt * ticks)
