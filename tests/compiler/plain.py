"""A plain interpreter of rule text: one journey at a time, in exact fractions.

It shares only the parser with the engine, and is what the engine is tested against. Its meanings
are those of docs/rule-text.md.
"""

import operator
import re
import tomllib
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import product
from math import prod

from simcore.syntax import ast
from simcore.syntax.parser import parse_formula, parse_rule
from simcore.syntax.source import Text

SIGNS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": Fraction,
    "//": operator.floordiv, "%": operator.mod, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
OVER_TRAVELLERS = {
    "total": sum,
    "highest": lambda each: max(each, default=0),
    "lowest": lambda each: min(each, default=0),
}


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


def _word(text):
    return text.lower().replace(" ", "_")


class Game:
    def __init__(self, text, **given):
        file = tomllib.loads(text)

        def entries(part, key):
            return {name: _long(entry, key) for name, entry in file.get(part, {}).items()}

        tallies = file.get("tallies", [])
        self.tallies = (
            entries("tallies", "help") if type(tallies) is dict else {t: {} for t in tallies}
        )
        self.declared, self.state = entries("settings", "default"), entries("state", "start")
        self.formulas, self.metrics = entries("formulas", "value"), entries("metrics", "value")
        self.rules, self.choices = _headed(file["rules"]), _headed(entries("choices", "default"))
        self.tables, self.stages, self.given = file.get("tables", {}), file.get("stages", {}), given
        self.names = {*self.tallies, *self.tables, *self.declared, *self.state, *self.formulas}
        self.formula, self.block = cache(self._formula), cache(self._block)
        staged = [name for name, entry in self.declared.items() if entry.get("staged")]
        self.stage_count = max((str(given.get(name)).count("/") + 1 for name in staged), default=1)

    def setting(self, name, stage=0):
        value = self.given.get(name, self.declared[name].get("default"))
        if value in self.declared and value not in self.declared[name].get("options", ()):
            return self.setting(value, stage)
        if self.declared[name].get("staged") and "/" in str(value):
            return int(value.split("/")[stage])
        return value

    def option_value(self, word, part):
        declared = [*self.declared.values(), *self.state.values()]
        declared += [entry for _, entry in self.choices.values()]
        listings = [e["options"] for e in declared if isinstance(e.get("options"), dict)]
        options = (values for own in listings for key, values in own.items() if _word(key) == word)
        value = next(values[part] for values in options if part in values)
        return Table(value) if isinstance(value, str) else exactly(value)

    def is_by_stage(self, metric):
        """Whether it is worked out at the end of each stage, and not once for the trip."""

        def varies(text):
            for node in ast.walk(self.formula(text)):
                name = node.name if isinstance(node, ast.NameExpr) else ""
                if name in self.state:
                    yield name not in self.stages.get("carried", ())
                elif name in self.formulas:
                    yield from varies(self.formulas[name]["value"])
                elif name in self.declared:
                    lead = self.declared.get(self.declared[name].get("default"), {})
                    yield self.declared[name].get("staged") or lead.get("staged")

        return self.joining(metric) is not sum or any(varies(self.metrics[metric]["value"]))

    def joining(self, name):
        ways = {"highest": max, "first": operator.itemgetter(0), "last": operator.itemgetter(-1)}
        usual = max if self.tallies.get(name, {}).get("highest") else sum
        return next((ways[how] for how in ways if name in self.stages.get(how, ())), usual)

    def _formula(self, text):
        return parse_formula(Text(str(text)), self.names).tree

    def _block(self, text, is_effect):
        return parse_rule(Text(text), self.names, self.tables, is_effect)

    def row(self, result):
        return self.tables[result.table]["rows"][result.row]


def one_die(dice, sides):
    """Each face and its ways, by following every reroll and explosion."""
    faces = dice.faces or ((-1, 0, 1) if dice.kind == "fate" else range(1, sides + 1))
    if dice.explodes:
        return {n * sides + face: sides ** (45 - n) for n in range(45) for face in faces[:-1]}
    if not dice.reroll:
        return Counter(faces)
    again = {face for face in faces if SIGNS[dice.reroll.sign](face, dice.reroll.face)}
    if dice.reroll.once:
        return Counter(b if a in again else a for a, b in product(faces, repeat=2))
    return Counter(face for face in faces if face not in again)


@cache
def ways_of(dice, count, sides, kept, test):
    """By throwing every die every way."""
    ways = Counter()
    for throw in product(one_die(dice, sides).items(), repeat=max(count, 0)):
        faces = [face for face, _ in throw]
        ordered = sorted(faces, reverse=dice.keep in ("kh", "dh"))
        if dice.kind == "digits":
            total = int("".join(map(str, faces)))
        elif test:
            total = sum(SIGNS[test[0]](face, test[1]) for face in faces)
        else:
            total = sum({"k": ordered[:kept], "d": ordered[kept:], "": ordered}[dice.keep[:1]])
        ways[total] += prod(n for _, n in throw)
    return sorted(ways.items())


class Journey:
    """`throw(ways, at)` picks a total from pairs of a total and its ways, for the roll at `at`."""

    def __init__(self, game, throw, most_steps=20_000):
        self.game, self.throw, self.steps_left = game, throw, most_steps
        self.party = range(game.setting("party") if "party" in game.declared else 0)
        self.present, self.leaving = list(self.party), []
        self.values, self.playing, self.stage, self.fate = {}, [], 0, None

    def outcome(self):
        """Every tally and metric, and whether it arrived."""
        game, stages = self.game, []
        by_stage = [name for name in game.metrics if game.is_by_stage(name)]
        for self.stage in range(game.stage_count):
            self.set_out()
            try:
                self.play("journey", [], View())
            except _StopError as stopped:
                (self.fate,) = stopped.args
            ends = {name: self.of(game.metrics[name]["value"], View()) for name in by_stage}
            stages.append({name: self.values[name, None] for name in game.tallies} | ends)
            if self.fate:
                break
        trip = {name: game.joining(name)([own[name] for own in stages]) for name in stages[0]}
        self.values |= {(name, None): trip[name] for name in game.tallies}
        for name in game.metrics.keys() - by_stage:
            trip[name] = self.of(game.metrics[name]["value"], View())
        return trip | {"arrived": int(not self.fate)}

    def set_out(self):
        game = self.game
        carried = game.stages.get("carried", ())
        #: What `+=` starts from, where that is not what the name reads as.
        self.bases = {key: value for key, value in self.values.items() if key[0] in carried}
        self.values, self.decks = {(name, None): 0 for name in game.tallies} | self.bases, {}
        for name, entry in game.state.items():
            start = entry.get("start", next(iter(entry.get("options", [0]))))
            for who in self.party if entry.get("each") else [None]:
                if (name, who) in self.values:
                    continue
                if start in entry.get("options", ()):
                    self.values[name, who] = _word(start)
                else:
                    self.values[name, who] = self.of(start, View(who, only_settings=True))
        self.hold_within_bounds()

    # Statements

    def play(self, name, values, view):
        takes, text = self.game.rules[name]
        with_values = View(view.who, dict(zip(takes, values, strict=True)))
        self.playing.append(name)
        try:
            self.block(self.game.block(text, False), with_values)
        except _ReturnError as returned:
            return returned.args[0]
        finally:
            self.playing.pop()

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
            case ast.ForStmt():
                with self.turns():
                    for who in self.in_order(node, view):
                        if who in self.present:
                            with self.turn():
                                self.block(node.body, replace(view, who=who))
            case ast.RemoveStmt():
                if not any(view.who in turn for turn in self.leaving):
                    self.leaving[-1].add(view.who)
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
            case ast.StopStmt(fate):
                raise _StopError(fate.name)

    # Travellers

    def in_order(self, node, view):
        views = {who: replace(view, who=who) for who in self.present}
        order = [who for who in views if not node.test or self.value(node.test, views[who])]
        if node.by:
            keys = {who: self.value(node.by, views[who]) for who in order}
            order.sort(key=lambda who: -keys[who])
        if node.which == "random" and order:
            return [order[self.throw([(n + 1, 1) for n in range(len(order))], node.at) - 1]]
        return order if node.which == "each" else order[:1]

    @contextmanager
    def turns(self):
        try:
            yield
        except _ReturnError:
            if self.present:
                raise
        if not self.present:
            raise _StopError("wiped_out")

    @contextmanager
    def turn(self):
        """Whoever is removed in it is gone when it ends."""
        self.leaving.append(set())
        try:
            yield
        finally:
            if gone := self.leaving.pop():
                self.present = [who for who in self.present if who not in gone]
                self.hold_within_bounds()

    # Changes

    def change(self, name, sign, amount, view):
        if sign == "let" or name not in (*self.game.state, *self.game.tallies):
            view.locals[name] = self.changed(view.locals.get(name), sign, amount)
        elif not self.game.state.get(name, {}).get("each"):
            self.put(name, None, sign, amount, view)
        elif view.who is not None:
            self.put(name, view.who, sign, amount, view)
        else:
            with self.turns():
                for who in self.party:
                    if who in self.present:
                        with self.turn():
                            self.put(name, who, sign, amount, View(who))

    def changed(self, old, sign, amount):
        return self.worked(sign[0], old, amount) if sign in ("+=", "-=") else amount

    def put(self, name, who, sign, amount, view):
        key = name, who
        was = self.values[key]
        value = self.changed(self.bases.pop(key, was), sign, amount)
        if self.game.tallies.get(name, {}).get("highest"):
            self.bases[key], value = value, max(was, value)
        self.values[key] = self.within_bounds(key, self.as_word(value))
        moved = self.hold_within_bounds()
        for (own, owner), before in [(key, was), *moved.items()]:
            rule = self.game.state.get(own, {}).get("after")
            if rule and rule not in self.playing:
                values = [before] * len(self.game.rules[rule][0])
                self.play(rule, values, View(view.who if owner is None else owner))

    def within_bounds(self, key, value):
        entry = self.game.state.get(key[0], {})
        for bound, within in (("max", min), ("min", max)):
            if bound in entry:
                value = within(value, self.of(entry[bound], View(key[1])))
        return value

    def hold_within_bounds(self):
        """What comes back is the old value of all that had to move."""
        moved = {}
        for key in list(self.values):  # a bound reads only the state above it
            if key[1] is None or key[1] in self.present:
                held = self.within_bounds(key, self.values[key])
                if held != self.values[key]:
                    moved[key], self.values[key] = self.values[key], held
        return moved

    def as_word(self, value):
        return _word(self.game.row(value)["result"]) if type(value) is Result else value

    # Tables

    def draw(self, name, modifier, node):
        table = self.game.tables[name]
        ways = self.ways(self.game.formula(table.get("dice", f"d{len(table['rows'])}")), View())
        if not table.get("deck"):
            return self.row_for(name, self.throw(ways, node.at) + modifier, modifier)
        cards = self.decks[name] = self.decks.get(name) or Counter(dict(ways))
        # Any order is fair. This is the engine's, so that the same luck deals the same card.
        kinds = [
            [(r["effect"], r["worth"], r.get("span"), r["result"])[:n] for r in table["rows"]]
            for n in (3, 4)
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
        if isinstance(total, str):
            return Result(name, [_word(row["roll"]) for row in rows].index(total))
        rolls = [row.get("roll", str(n)) for n, row in enumerate(rows, 1)]
        tops = [int(re.split(r" to |(?<=\d)-", roll)[-1]) for roll in rolls[:-1]]
        return Result(name, sum(top < total for top in tops), modifier)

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
                return _word(words)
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
                    return exactly(self.game.row(thing)[part])
                return self.game.option_value(thing, part)
            case ast.ChooseExpr(name, values):
                takes, entry = self.game.choices[name]
                given = dict(zip(takes, [self.value(v, view) for v in values], strict=True))
                policy, options = self.game.given.get(name, entry["default"]), entry.get("options")
                if options and policy in options:
                    return policy
                answer = self.of(policy, View(view.who, given))
                return answer if options else bool(answer)
            case ast.CallExpr("given", (ast.NameExpr(name),)):
                return self.game.setting(name) is not None
            case ast.CallExpr(name, (part,)) if name in OVER_TRAVELLERS:
                each = [self.value(part, replace(view, who=who)) for who in self.present]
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
        dice = node.throw if isinstance(node, ast.CountExpr) else node
        count, sides, kept = (
            int(self.value(part, view)) for part in (dice.count, dice.sides, dice.kept)
        )
        test = (node.sign, self.value(node.target, view)) if dice is not node else None
        return ways_of(dice, count, sides, kept, test)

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
            return max((self.named(name, replace(view, who=w)) for w in self.present), default=0)
        if name == "travellers":
            return len(self.present)
        if name == "traveller":
            return view.who + 1
        if kind is game.formulas:
            return self.of(kind[name]["value"], View(view.who))
        if kind is game.declared:
            value = game.setting(name, self.stage)
            return int(value.split("/")[view.who]) if "/" in str(value) else exactly(value)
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
            if not SIGNS[sign](self.as_word(left), self.as_word(right)):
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
