"""A card: a few lines that say when to depart from the policy in force."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from simcore.analysis.strategy.facts import Observations
from simcore.arrays import Mask
from simcore.model.settings import written
from simcore.runtime.scenario import Scenario
from simcore.syntax.parser import MAX_LENGTH

#: One more line says to play as set otherwise, which makes a dozen.
MAX_LINES = 11
MAX_TESTS, MAX_LABELS = 3, 6
#: What a "not" adds to a card's complexity, where a plain test is 1.
_NEGATIVE = 0.4


def is_truth(fact: str) -> bool:
    return bool(re.fullmatch(r'\w+ (in \w+|== (\w+|".*"))', fact))


@dataclass(frozen=True)
class Threshold:
    """`fact + slope * other` is above `limit`, or else is at most that."""

    fact: str
    is_above: bool
    limit: float
    other: str = ""
    slope: int = 0

    def holds(self, known: Observations) -> Mask:
        value = known.plus(self.fact, self.slope, self.other)
        return value > self.limit if self.is_above else value <= self.limit

    @property
    def formula(self) -> str:
        if is_truth(self.fact):
            return self.fact if self.is_above else f"not {self.fact}"
        fact, other = (f"({f})" if " " in f else f for f in (self.fact, self.other))
        times = f"{abs(self.slope)} * " * (abs(self.slope) != 1)
        more = f" {'+' if self.slope > 0 else '-'} {times}{other}" * bool(other)
        limit = f"{self.limit:.9f}".rstrip("0").rstrip(".")
        return f"{fact}{more} {'>' if self.is_above else '<='} {limit}"

    @property
    def complexity(self) -> float:
        return 2 if self.other else 1


@dataclass(frozen=True)
class Membership:
    """A result is one of these, or else is none of them."""

    result: str
    is_in: bool
    labels: tuple[str, ...]
    #: Their places among the labels of all rows.
    places: tuple[int, ...]

    def holds(self, known: Observations) -> Mask:
        by_label = np.full(len(known.rows.labels), not self.is_in)
        by_label[list(self.places)] = self.is_in
        return by_label.take(known.labels(self.result))

    @property
    def formula(self) -> str:
        sign, word = ("==", " or ") if self.is_in else ("!=", " and ")
        quoted = (f'"{label}"' if "'" in label else f"'{label}'" for label in self.labels)
        text = word.join(f"{self.result} {sign} {label}" for label in quoted)
        return f"({text})" if self.is_in and len(self.labels) > 1 else text

    @property
    def complexity(self) -> float:
        return 0.6 + 0.2 * len(self.labels) + _NEGATIVE * (not self.is_in)


Test: TypeAlias = Threshold | Membership


def all_hold(tests: Iterable[Test], known: Observations) -> Mask:
    held = np.ones(known.size, np.bool_)
    for test in tests:
        held &= test.holds(known)
    return held


@dataclass(frozen=True)
class CardLine:
    """Give this answer to a choice when all the tests hold."""

    choice: str
    answer: bool
    tests: tuple[Test, ...] = ()

    @property
    def complexity(self) -> float:
        if not self.tests:
            return 0.5
        nots = sum(isinstance(test, Membership) and not test.is_in for test in self.tests)
        return (
            1
            + _NEGATIVE * (not self.answer) * (1 + 2 * nots)
            + sum(test.complexity for test in self.tests)
        )


def answers_of(lines: Iterable[CardLine], known: Observations, usual: Mask) -> Mask:
    """The first line that applies gives the answer."""
    for line in reversed(list(lines)):
        held = all_hold(line.tests, known)
        usual = usual | held if line.answer else usual & ~held
    return usual


@dataclass(frozen=True)
class Card:
    lines: tuple[CardLine, ...] = ()

    @cached_property
    def by_choice(self) -> dict[str, tuple[CardLine, ...]]:
        choices = dict.fromkeys(line.choice for line in self.lines)
        return {c: tuple(line for line in self.lines if line.choice == c) for c in choices}

    def __getitem__(self, choice: str) -> tuple[CardLine, ...]:
        return self.by_choice.get(choice, ())

    def with_lines(self, choice: str, lines: Iterable[CardLine]) -> "Card":
        """With these for one choice. None can follow a line that always applies."""
        own: list[CardLine] = []
        for line in lines:
            if not own or own[-1].tests:
                own.append(replace(line, tests=tuple(dict.fromkeys(line.tests))))
        while own[1:] and not own[-1].tests and own[-2].answer == own[-1].answer:
            del own[-2]
        every = self.by_choice | {choice: tuple(dict.fromkeys(own))}
        return Card(tuple(line for name in sorted(every) for line in every[name]))

    @cached_property
    def sayings(self) -> list[tuple[CardLine, ...]]:
        """The lines as they are read out: "when A" and "otherwise never" make "only when A"."""
        sayings: list[tuple[CardLine, ...]] = []
        for lines in self.by_choice.values():
            is_one = len(lines) == 2 and not lines[1].tests and lines[0].answer != lines[1].answer
            sayings += [lines] if is_one else [(line,) for line in lines]
        return sayings

    def without(self, some: Sequence[CardLine]) -> "Card":
        return Card(tuple(line for line in self.lines if line not in some))

    def differences(self, other: "Card") -> list[str]:
        return [c for c in self.by_choice | other.by_choice if self[c] != other[c]]

    @cached_property
    def complexity(self) -> float:
        """How much there is to read."""
        return sum(line.complexity for line in self.lines)

    def policies(self, scenario: Scenario) -> dict[str, str]:
        """The card as a condition for each choice that it changes."""
        return {c: _formula(lines, scenario.values[c]) for c, lines in self.by_choice.items()}

    def fits(self, scenario: Scenario) -> bool:
        lengths = map(len, self.policies(scenario).values())
        return len(self.sayings) <= MAX_LINES and max(lengths, default=0) <= MAX_LENGTH

    def played_in(self, scenario: Scenario) -> Scenario:
        return scenario.changed(**self.policies(scenario))


def _formula(lines: Iterable[CardLine], usual: object) -> str:
    rest = written(usual)
    is_bare = False
    for line in reversed(list(lines)):
        tests = " and ".join(test.formula for test in line.tests)
        if len(line.tests) == 1 and isinstance(line.tests[0], Membership):
            tests = tests.removeprefix("(").removesuffix(")")
        if not tests or rest == written(line.answer):
            rest = written(line.answer)
        elif rest in ("true", "false"):
            rest, is_bare = tests if line.answer else f"not ({tests})", True
        elif line.answer:
            rest, is_bare = f"{tests} or {rest if is_bare else f'({rest})'}", True
        else:
            rest, is_bare = f"not ({tests}) and ({rest})", True
    return rest


def neighbours(card: Card) -> Iterator[Card]:
    """The card with one line or test dropped, or one limit moved by a little."""
    for choice, lines in card.by_choice.items():
        for place, line in enumerate(lines):
            before, after = lines[:place], lines[place + 1 :]
            yield card.with_lines(choice, before + after)
            for tests in _near(line.tests):
                yield card.with_lines(choice, (*before, replace(line, tests=tests), *after))


def _near(tests: tuple[Test, ...]) -> Iterator[tuple[Test, ...]]:
    for place, test in enumerate(tests):
        before, after = tests[:place], tests[place + 1 :]
        yield before + after
        if isinstance(test, Threshold) and not is_truth(test.fact):
            for step in (-1, 1):
                yield (*before, replace(test, limit=test.limit + step), *after)


def constant_card(answers: Mapping[str, bool]) -> Card:
    return Card(tuple(CardLine(choice, answers[choice]) for choice in sorted(answers)))
