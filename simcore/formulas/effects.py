"""A table row's effect: statements separated by `;`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from simcore.errors import InputError, canonical, pick, quoted, unknown
from simcore.formulas.parse import MAX_DEPTH, MAX_LENGTH, Language, parse_formula
from simcore.formulas.tree import Formula, Literal, Operation

_FORMS = "name += x, name -= x, name = x, roll TABLE, or if CONDITION: STATEMENT"


@dataclass(frozen=True)
class Change:
    target: str
    amount: Formula
    #: True for `=`. Otherwise the amount is added, and `-=` has negated it.
    sets: bool


@dataclass(frozen=True)
class RollOn:
    table: str


@dataclass(frozen=True)
class Act:
    action: str


@dataclass(frozen=True)
class If:
    condition: Formula
    then: "Statement"


Statement = Change | RollOn | Act | If


def names_read(statement: Statement) -> list[str]:
    if isinstance(statement, If):
        return [*statement.condition.names, *names_read(statement.then)]
    return statement.amount.names if isinstance(statement, Change) else []


@dataclass(frozen=True)
class Vocabulary:
    """What the effects of one system may name."""

    language: Language
    state: Collection[str]
    sums: Collection[str]
    tables: Collection[str]
    actions: Collection[str]
    #: Names that exist but that no effect can change, each with the reason.
    fixed: Mapping[str, str]


def parse_effect(text: str, words: Vocabulary) -> tuple[Statement, ...]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the effect is too long. The limit is {MAX_LENGTH:,} characters.")
    parts = re.split(r"[;\n]", re.sub("[–−]", "-", text))
    return tuple(_statement(part.strip(), words, 0) for part in parts if part.strip(" \t\r-—"))


def _statement(text: str, words: Vocabulary, depth: int) -> Statement:
    if re.match(r"if\b", text, re.IGNORECASE):
        condition, _, then = text[2:].partition(":")
        if not then.strip():
            raise InputError(f"{quoted(text)} is unfinished. Write if CONDITION: STATEMENT.")
        if depth >= MAX_DEPTH:
            raise InputError(f"the effect is nested more than {MAX_DEPTH} deep. Simplify it.")
        test = parse_formula(condition, words.language)
        return If(test, _statement(then.strip(), words, depth + 1))
    if found := re.fullmatch(r"(\w[\w -]*?)\s*([+-]?)=(?!=)(.*)", text):
        return _change(canonical(found[1]), found[2], found[3], words)
    if found := re.fullmatch(r"roll\s+(.+)", text, re.IGNORECASE):
        name = canonical(found[1])
        return RollOn(pick("table", name if name in words.tables else _unled(name), words.tables))
    if canonical(text) in words.actions:
        return Act(canonical(text))
    if found := re.fullmatch(r"(\w+)\s*([+-])\s*(\w+)", text):
        raise InputError(
            f"{quoted(text)} changes nothing. Write {found[1]} {found[2]}= {found[3]}."
        )
    raise InputError(
        f"{unknown('action', text, words.actions)} A statement can also be {_FORMS}."
        if words.actions
        else f"{quoted(text)} is not a statement. Write {_FORMS}."
    )


def _unled(name: str) -> str:
    """`roll on threats` means `roll threats`."""
    return name.removeprefix("on_")


def _change(target: str, sign: str, amount: str, words: Vocabulary) -> Change:
    if target not in words.state and target not in words.sums:
        raise InputError(
            words.fixed.get(target)
            or unknown("name", target, [*words.sums, *words.state])
            + ' A new count goes in a house-rule file, as tallies = ["name"].'
        )
    if not sign and target in words.sums:
        raise InputError(f"{target} is a running count, so it cannot be set. Use += or -=.")
    formula = parse_formula(amount, words.language)
    if sign == "-":
        tree = formula.tree
        formula = Formula(
            formula.text,
            Literal(-tree.value)
            if isinstance(tree, Literal)
            else Operation(("-",), (Literal(0), tree)),
        )
    return Change(target, formula, sets=not sign)
