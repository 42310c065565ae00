"""A plain interpreter of rule text: one journey at a time, in exact fractions.

It shares only the parser with the engine, and is what the engine is tested against.
"""

import operator
import tomllib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import product

from simcore.syntax import ast
from simcore.syntax.parser import parse_formula, parse_rule
from simcore.syntax.source import Text

SIGNS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction,
    "//": operator.floordiv, "%": operator.mod, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
OVER_TRAVELLERS = {"total": sum, "highest": max, "lowest": min}


class RefusedError(Exception):
    """The journey divides by zero, or a number grows too big."""


class TooLongError(Exception):
    pass


class _StopError(Exception):
    pass


class _ReturnError(Exception):
    pass


@dataclass(frozen=True)
class Table:
    name: str


@dataclass(frozen=True)
class Result:
    table: str
    row: int
    modifier: int = 0


@dataclass
class View:
    who: int | None = None
    locals: dict = field(default_factory=dict)
    only_settings: bool = False


def exactly(number):
    return Fraction(str(number)) if isinstance(number, float) else number


def _long(entry, key):
    return entry if isinstance(entry, dict) else {key: entry}


def _headed(listed):
    headings = {key: key.replace("(", " ").replace(",", " ").strip(")").split() for key in listed}
    return {name: (takes, listed[key]) for key, (name, *takes) in headings.items()}


class Game:
    def __init__(self, text, **given):
        file = tomllib.loads(text)
        self.tallies, self.tables = file.get("tallies", []), file.get("tables", {})
        self.declared = {n: _long(e, "default") for n, e in file.get("settings", {}).items()}
        self.state = {n: _long(e, "start") for n, e in file.get("state", {}).items()}
        self.formulas = {n: _long(e, "value") for n, e in file.get("formulas", {}).items()}
        self.metrics, self.given = file.get("metrics", {}), given
        self.rules, self.choices = _headed(file["rules"]), _headed(file.get("choices", {}))
        self.names = {*self.tallies, *self.tables, *self.declared, *self.state, *self.formulas}
        self.formula, self.block = cache(self._formula), cache(self._block)

    def setting(self, name):
        value = self.given.get(name, self.declared[name].get("default"))
        return self.setting(value) if value in self.declared else value

    def _formula(self, text):
        return parse_formula(Text(str(text)), self.names).tree

    def _block(self, text, is_effect):
        return parse_rule(Text(text), self.names, self.tables, is_effect)

    def row(self, result):
        return self.tables[result.table]["rows"][result.row]


@cache
def ways_of(count, sides, kind, keep, kept, test):
    """By throwing every die every way."""
    faces = (-1, 0, 1) if kind == "fate" else range(1, sides + 1)
    ways = Counter()
    for throw in product(faces, repeat=max(count, 0)):
        ordered = sorted(throw, reverse=keep in ("kh", "dh"))
        if kind == "digits":
            ways[int("".join(map(str, throw)))] += 1
        elif test:
            ways[sum(SIGNS[test[0]](face, test[1]) for face in throw)] += 1
        else:
            ways[sum({"k": ordered[:kept], "d": ordered[kept:], "": ordered}[keep[:1]])] += 1
    return sorted(ways.items())


@cache
def exploded(count, sides, deepest=45):
    die = {
        bursts * sides + face: sides ** (deepest - bursts)
        for bursts in range(deepest)
        for face in range(1, sides)
    }
    ways = {0: 1}
    for _ in range(count):
        ways, before = Counter(), ways
        for (a, a_ways), (b, b_ways) in product(before.items(), die.items()):
            ways[a + b] += a_ways * b_ways
    return sorted(ways.items())


class Journey:
    """`throw(ways, at)` picks a total from pairs of a total and its ways, for the roll at `at`."""

    def __init__(self, game, throw, most_steps=20_000):
        self.game, self.throw, self.steps_left = game, throw, most_steps
        self.party = range(game.setting("party") if "party" in game.declared else 0)
        self.values = {(name, None): 0 for name in game.tallies}
        self.decks, self.ends = {}, {}

    def outcome(self):
        """Every tally and metric, and whether it arrived."""
        game = self.game
        for name, entry in game.state.items():
            for who in self.party if entry.get("each") else [None]:
                start = self.of(entry.get("start", 0), View(who, only_settings=True))
                self.values[name, who] = start
        for (name, who), start in list(self.values.items()):
            self.put(name, who, start)
        self.ends["arrived"] = 0
        with suppress(_StopError):
            self.play("journey", [], View())
            self.ends["arrived"] = 1
        for name, text in game.metrics.items():
            self.ends[name] = self.of(text, View())
        return {name: self.values[name, None] for name in game.tallies} | self.ends

    # Statements

    def play(self, name, values, view):
        takes, text = self.game.rules[name]
        with_values = View(view.who, dict(zip(takes, values, strict=True)))
        try:
            self.block(self.game.block(text, False), with_values)
        except _ReturnError as returned:
            return returned.args[0]

    def block(self, block, view):
        for statement in block:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise TooLongError
            self.statement(statement, view)

    def statement(self, node, view):
        match node:
            case ast.AssignStmt(ast.NameExpr(name), sign, amount):
                self.change(name, sign, self.value(amount, view), view)
            case ast.IfStmt(test, then, otherwise):
                self.block(then if self.value(test, view) else otherwise, view)
            case ast.WhileStmt(test, body):
                while self.value(test, view):
                    self.block(body, view)
            case ast.RepeatStmt(times, body):
                for _ in range(int(self.value(times, view))):
                    self.block(body, view)
            case ast.ForStmt(which, _, by, body):
                keys = [self.value(by, replace(view, who=w)) if by else 0 for w in self.party]
                order = sorted(self.party, key=lambda who: -keys[who])
                for who in order[:1] if which == "first" else order:
                    self.block(body, replace(view, who=who))
            case ast.CallStmt(ast.NameExpr(name), values):
                self.play(name, [self.value(value, view) for value in values], view)
            case ast.ReturnStmt(value):
                raise _ReturnError(value and self.value(value, view))
            case ast.RollStmt(table, modifier):
                result = self.draw(self.value(table, view).name, self.value(modifier, view), node)
                if "on_roll" in self.game.rules:
                    self.play("on_roll", [result], view)
                else:
                    self.take(result, view)
            case ast.TakeStmt(result):
                self.take(self.value(result, view), view)
            case ast.ShuffleStmt(table):
                self.decks.pop(self.value(table, view).name, None)
            case ast.StopStmt():
                raise _StopError

    def change(self, name, sign, amount, view):
        def changed(old):
            return self.worked(sign[0], old, amount) if sign in ("+=", "-=") else amount

        if sign == "let" or name not in (*self.game.state, *self.game.tallies):
            view.locals[name] = changed(view.locals.get(name))
            return
        owners = [None]
        if self.game.state.get(name, {}).get("each"):
            owners = self.party if view.who is None else [view.who]
        for who in owners:
            self.put(name, who, changed(self.values[name, who]))

    def put(self, name, who, value):
        entry = self.game.state.get(name, {})
        for key, within in (("max", min), ("min", max)):
            if key in entry:
                value = within(value, self.of(entry[key], View(who)))
        self.values[name, who] = value

    # Tables

    def draw(self, name, modifier, node):
        table = self.game.tables[name]
        ways = self.ways(self.game.formula(table["dice"]), View())
        if not table.get("deck"):
            return self.row_for(name, self.throw(ways, node.at) + modifier, modifier)
        cards = self.decks[name] = self.decks.get(name) or Counter(dict(ways))
        # Any order is fair. This is the engine's, so that the same luck deals the same card.
        kinds = [
            [(r["effect"], r["worth"], r["result"])[:n] for r in table["rows"]] for n in (2, 3)
        ]
        in_order = sorted(
            cards.items(),
            key=lambda card: [own.index(own[self.row_for(name, card[0]).row]) for own in kinds],
        )
        card = self.throw(in_order, node.at)
        cards -= {card: 1}
        return self.row_for(name, card + modifier, modifier)

    def row_for(self, name, total, modifier=0):
        rows = self.game.tables[name]["rows"]
        tops = [int(row.get("roll", str(n)).split(" to ")[-1]) for n, row in enumerate(rows, 1)]
        return Result(name, sum(top < total for top in tops[:-1]), modifier)

    def take(self, result, view):
        with suppress(_ReturnError):
            for holder in (self.game.tables[result.table], self.game.row(result)):
                self.block(self.game.block(holder.get("effect", ""), True), View(view.who))

    # Formulas

    def of(self, text, view):
        return self.value(self.game.formula(text), view)

    def value(self, node, view):
        match node:
            case ast.NumberExpr(value):
                return exactly(value)
            case ast.StringExpr(words):
                return words
            case ast.NameExpr(name):
                return self.named(name, view)
            case ast.OpExpr(signs, parts):
                return self.operation(signs, parts, view)
            case ast.DiceExpr() | ast.CountExpr():
                return self.throw(self.ways(node, view), node.at)
            case ast.IndexExpr(table, total):
                return self.row_for(self.value(table, view).name, self.value(total, view))
            case ast.MemberExpr(of, part):
                thing = self.value(of, view)
                if isinstance(thing, Result):
                    return exactly(self.game.row(thing)["worth"])
                options = (entry.get("options", ()) for entry in self.game.declared.values())
                return exactly(next(own for own in options if thing in own)[thing][part])
            case ast.ChooseExpr(name, values):
                takes, usual = self.game.choices[name]
                given = dict(zip(takes, [self.value(v, view) for v in values], strict=True))
                return bool(self.of(self.game.given.get(name, usual), View(view.who, given)))
            case ast.CallExpr("given", (ast.NameExpr(name),)):
                return self.game.setting(name) is not None
            case ast.CallExpr(name, (part,)) if name in OVER_TRAVELLERS:
                each = [self.value(part, replace(view, who=who)) for who in self.party]
                return self.worked("+", 0, OVER_TRAVELLERS[name](each))
        first, *more = values = [self.value(value, view) for value in node.values] or [None]
        match node.name:
            case "abs":
                return abs(first)
            case "draw":
                return self.draw(first.name, sum(more), node)
            case "redraw":
                return self.draw(first.table, first.modifier, node)
        return self.play(node.name, values[: len(node.values)], view)

    def ways(self, node, view):
        throw = node.throw if isinstance(node, ast.CountExpr) else node
        count, sides, kept = (
            int(self.value(part, view)) for part in (throw.count, throw.sides, throw.kept)
        )
        if throw.explodes:
            return exploded(count, sides)
        test = (node.sign, self.value(node.target, view)) if throw is not node else None
        return ways_of(count, sides, throw.kind, throw.keep, kept, test)

    def named(self, name, view):
        game = self.game
        if name in view.locals:
            return view.locals[name]
        if name in game.tables:
            return Table(name)
        entries = [game.state, game.formulas] * (not view.only_settings) + [game.declared]
        kind = next((listed for listed in entries if name in listed), {})
        is_each = name == "traveller" or kind.get(name, {}).get("each")
        if is_each and view.who is None:
            return max(self.named(name, replace(view, who=who)) for who in self.party)
        if name == "traveller":
            return view.who + 1
        if kind is game.formulas:
            return self.of(kind[name]["value"], View(view.who))
        if kind is game.declared:
            value = game.setting(name)
            return int(value.split("/")[view.who]) if "/" in str(value) else exactly(value)
        if name in self.ends:
            return self.ends[name]
        return self.values[name, view.who if is_each else None]

    def operation(self, signs, parts, view):
        values = (self.value(part, view) for part in parts)
        match signs[0]:
            case "if":
                return self.value(parts[1 if next(values) else 2], view)
            case "and":
                return all(values)
            case "or":
                return any(values)
            case "not":
                return not next(values)
            case "min" | "max":
                return (min if signs[0] == "min" else max)(values)
            case "in" | "not in":
                return (next(values).table == next(values).name) == (signs[0] == "in")
            case sign if sign not in ast.COMPARISONS:
                return self.worked(sign, *values)
        left = next(values)
        for sign, right in zip(signs, values, strict=True):
            sides = (self.game.row(v)["result"] if type(v) is Result else v for v in (left, right))
            if not SIGNS[sign](*sides):
                return False
            left = right
        return True

    def worked(self, sign, a, b):
        if (sign in ("/", "//", "%") and not b) or abs(value := SIGNS[sign](a, b)) > 10**15:
            raise RefusedError
        return value


def every_path(game, most_paths):
    """Each way that the dice can fall: its chance, and the journey's outcome."""
    waiting, paths = [((), Fraction(1))], []
    while waiting:
        script, chance = waiting.pop()
        thrown = []

        def throw(ways, _, script=script, thrown=thrown):
            nonlocal chance
            if len(thrown) < len(script):
                thrown.append(script[len(thrown)])
                return thrown[-1]
            each = chance / sum(count for _, count in ways)
            waiting.extend(((*thrown, total), each * count) for total, count in ways[1:])
            chance = each * ways[0][1]
            thrown.append(ways[0][0])
            return thrown[-1]

        outcome = Journey(game, throw).outcome()
        paths.append((chance, outcome))
        if len(paths) + len(waiting) > most_paths:
            raise TooLongError
    return paths
