"""A card of advice, in the game's words."""

import re
from collections.abc import Sequence

from simcore.analysis.strategy.cards import Card, CardLine, Membership, Threshold, is_truth
from simcore.analysis.strategy.facts import Features, is_own
from simcore.model.system import Computed, Max, Remark, State
from simcore.prose import listed, spaced, titled
from simcore.render.blocks import when
from simcore.render.words import formula_words
from simcore.runtime.scenario import Scenario
from simcore.syntax.ast import Formula, NameExpr, Node, NumberExpr, OpExpr, StringExpr, walk
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

_PLAIN = (OpExpr, NumberExpr, StringExpr)
#: Values that read badly with no noun: "the one kept".
_PARTICIPLES = ("kept", "chosen", "drawn", "held", "offered")


class CardWords:
    def __init__(self, scenario: Scenario, features: Features) -> None:
        self._scenario, self._book, self._features = scenario, scenario.rulebook, features

    def lines(self, card: Card) -> list[str]:
        """Of the lines about one choice, each holds only where none above it does."""
        return [titled(self._saying(own, card[own[0].choice])) for own in card.sayings]

    def otherwise(self, card: Card) -> str:
        """What to do where the card is silent."""
        silent = [c for c in self._features.choices if not card[c] or card[c][-1].tests]
        usual = {self._action(choice): self._in_force(choice) for choice in silent}
        never = [action for action, policy in usual.items() if policy is False]
        said = [
            action + f" if {policy}" * (policy is not True)
            for action, policy in usual.items()
            if policy is not False
        ]
        said += when(never, f"don't {listed(never, 'or')}")
        return f"Where no line applies: {'; '.join(said)}" * bool(silent)

    def _in_force(self, choice: str) -> bool | str:
        policy = self._scenario.values[choice]
        return self._settled(policy.tree, choice) if isinstance(policy, Formula) else bool(policy)

    def _settled(self, node: Node, choice: str, within: str = "") -> bool | str:
        """A policy in words, less the parts that the settings have settled."""
        if isinstance(node, OpExpr) and (sign := node.signs[0]) in ("and", "or"):
            parts = [self._settled(part, choice, sign) for part in node.parts]
            words = [part for part in parts if isinstance(part, str)]
            if (decisive := sign == "or") in parts or not words:
                return decisive == (decisive in parts)
            text = f" {sign} ".join(words)
            return f"({text})" if within == "and" and len(words) > 1 else text
        book, text, stages = self._book, node.at.words, self._scenario.stages
        fixed = {
            name: stages[0][name]
            for name in Formula(text, node).names
            if name in book.settings and name not in book.fields and not is_own(book, choice, name)
            if all(stage[name] == stages[0][name] for stage in stages)
        }
        if all(
            part.name in fixed if isinstance(part, NameExpr) else isinstance(part, _PLAIN)
            for part in walk(node)
        ):
            return bool(self._scenario.remarks([Remark(Text(text), "it holds")]))

        def word(found: re.Match[str]) -> str:
            own = fixed.get(found[0])
            return _plain(own) if isinstance(own, int | float) else self._name(found[0])

        return re.sub(r"[^\W\d][\w.]*", word, text)

    def _action(self, choice: str) -> str:
        label = self._book.settings[choice].label or f"choose {spaced(choice)}"
        return label[:1].lower() + label[1:]

    def _saying(self, saying: Sequence[CardLine], fellows: Sequence[CardLine]) -> str:
        line = saying[0]
        action, is_first = self._action(line.choice), line == fellows[0]
        tests = [
            self._among(t) if isinstance(t, Membership) else self._bound(t) for t in line.tests
        ]
        joint = ", and " if tests[2:] or any("”" in test for test in tests) else " and "
        if saying[1:]:
            return f"{action} {'only when' if line.answer else 'unless'} {joint.join(tests)}"
        if is_first and not tests:
            return f"{'always' if line.answer else 'never'} {action}"
        said = "don't " * (not line.answer) + action + f" when {joint.join(tests)}" * bool(tests)
        is_alone = tests and all(o.answer == line.answer for o in fellows[: fellows.index(line)])
        return said if is_alone else f"otherwise, {said}"

    def _among(self, test: Membership) -> str:
        labels = [f"“{label}”" for label in test.labels]
        return f"{_value(test.result)} is {'not ' * (not test.is_in)}{listed(labels, 'or')}"

    def _name(self, fact: str) -> str:
        if fact.endswith(".worth"):
            return f"{_value(fact.removesuffix('.worth'))}'s worth"
        own = self._features.words.get(fact)
        return f"{formula_words(own)} so far" if own else spaced(fact)

    def _is_flag(self, fact: str) -> bool:
        field = self._book.fields.get(fact)
        if isinstance(field, Computed) and isinstance(field.value, Text):
            return parse_formula(field.value, self._book.names).is_condition
        return bool(field and field.help.startswith(("1 if", "1 while", "1 once", "1 in")))

    def _bound(self, test: Threshold) -> str:
        fact, limit, no = test.fact, test.limit, "not " * (not test.is_above)
        if is_truth(fact):
            name, sign, other = fact.split(" ", 2)
            other = f"from the {spaced(other)} table" if sign == "in" else spaced(other.strip('"'))
            return f"{_value(name)} is {no}{other}"
        if test.other:
            return self._slanted(test)
        if limit == 0 and self._is_flag(fact):
            is_choice = fact in self._features.choices
            return (
                f"you {'do not ' * bool(no)}{self._action(fact)}"
                if is_choice
                else no + spaced(fact)
            )
        more = "more than" if test.is_above else "at most"
        field = self._book.fields.get(fact)
        is_count = isinstance(field, Max) or (isinstance(field, State) and str(field.floor) == "0")
        if limit == 0 and is_count and not test.is_above:
            things = spaced(fact.removesuffix("_left"))
            return (
                f"no {things} are left" if fact.endswith("s_left") else f"{self._name(fact)} is 0"
            )
        if fact.endswith("s_left") and limit >= 1:
            things = spaced(fact.removesuffix("_left"))
            things = f"{things} are" if limit != 1 else f"{_singular(things)} is"
            return f"{more} {_plain(limit)} {things} left"
        if test.is_above:
            return f"{self._name(fact)} is above {_plain(limit)}"
        return f"{self._name(fact)} is {_plain(limit)} or less"

    def _slanted(self, test: Threshold) -> str:
        """Such as "hexes left is above 2 × (6 − day)", where the goal sets day against 6."""
        limits, fact, other, slope = self._features.limits, test.fact, test.other, test.slope
        if slope == 1 and fact in limits and other not in limits:
            fact, other = other, fact
        times, rest, side = f"{abs(slope)} × " * (abs(slope) != 1), test.limit, self._name(other)
        if slope > 0 and other not in limits:
            left, right = f"{self._name(fact)} + {times}{side}", _plain(rest)
        else:
            if slope > 0:
                side, rest = f"({_plain(limits[other])} − {side})", rest - slope * limits[other]
            more = f" {'+' if rest > 0 else '−'} {_plain(abs(rest))}" * bool(rest)
            left, right = self._name(fact), f"{times}{side}{more}"
        return f"{left} is {'above' if test.is_above else 'at most'} {right}"


def _value(name: str) -> str:
    """One of the values that a choice is handed."""
    return f"the {'one ' * name.endswith(_PARTICIPLES)}{spaced(name)}"


def _singular(things: str) -> str:
    return things[:-2] if things.endswith(("xes", "ches", "shes", "sses")) else things[:-1]


def _plain(value: float) -> str:
    return f"{value:,.9g}".replace("-", "−")
