"""Random games in rule text. Each is well formed, and each of its journeys ends."""

import json
import random
from dataclasses import dataclass, field, replace

TALLIES = ["ta", "tb", "tc", "peak"]
STATE = ["sa", "sb", "oil", "hp", "mud"]
TABLES = ["omens", "cards", "loot"]
LABELS = ["Rain", "Sun", "Long delay"]
GAITS = ["walk", "trot", "run"]
PACES = ["slow", "steady", "fast"]
#: What each rule takes, and what it gives back. One plays only those after it, unless on fuel.
RULES = {
    "journey": ([], None),
    "camp": ([], None),
    "march": (["n0", "n1"], None),
    "on_roll": (["r0"], None),
    "judge": (["r0", "u0"], "number"),
    "pick": (["r0", "r1"], "result"),
    "grade": (["n0"], "number"),
    "on_sb": (["n0"], None),
    "on_hp": ([], None),
    "nudge": ([], None),
}
#: What a game may have, beyond what all do. Each has about half of them.
FEATURES = ("after", "stages", "words", "fractions", "leaving")
_KINDS = {"n": "number", "r": "result", "u": "table", "w": "word"}
_EDGES = [100, 127, 128, 255, 256, 32_767, 32_768, 65_536, 2**31 - 1, 2**31, 10**12]
_TESTS = ["<", "<=", ">", ">=", "==", "!="]


@dataclass
class Place:
    #: The rules that can be played from here, and the tables that can be taken.
    rules: list = field(default_factory=list)
    takes: bool = False
    gives: str | None = None
    locals: set = field(default_factory=set)
    #: Which of "dice", "state", "formulas" and "choices" a formula can use.
    uses: tuple = ("dice", "state", "formulas", "choices")
    in_rule: bool = True


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dice = self.one_of(0.03, 0.08, 0.2)
        self.has_on_roll = self.chance(0.3)
        self.loops = 0
        self.has = {
            feature: self.chance(0.3 if feature == "stages" else 0.5) for feature in FEATURES
        }
        #: A small game has few enough paths to list them all.
        self.is_small = self.chance(0.6)

    def one_of(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def made(self, *weighted):
        weights, makers = zip(*weighted, strict=True)
        return self.random.choices(makers, weights)[0]()

    # Formulas

    def of_kind(self, kind, at, depth=1):
        return getattr(self, kind)(at, depth)

    def local(self, at, kind):
        names = sorted(name for name in at.locals if _KINDS.get(name[0]) == kind)
        return self.one_of(*names) if names and self.chance(0.7) else None

    def call(self, at, gives, depth):
        names = [name for name in at.rules if RULES[name][1] == gives and name[:3] != "on_"]
        if not names:
            return None
        name = self.one_of(*names)
        values = (self.of_kind(_KINDS[own[0]], at, depth) for own in RULES[name][0])
        return f"{name}({', '.join(values)})"

    def either(self, kind, at, depth):
        a, b = (self.of_kind(kind, at, depth - 1) for _ in range(2))
        return f"({a} if {self.test(at, depth - 1)} else {b})"

    def throw(self, at):
        few = f"({self.number(at, 0)} % 4)"
        return self.one_of(
            *["1d2", "1d3", "1d2", "d4", "2d2"] * 3, "1d6", "2dF", "3d3dl1", "2d4kl1", "3d2kh2",
            "3d3dh1", f"{few}d2", f"({few} - 1)d3", f"1d({few} + 1)", f"{few}d3kh1",
            f"count(3d4 {self.one_of(*_TESTS)} 3)", f"count({few}d3 >= {few})",
            self.one_of("1d3!", "d66", "2d4!", f"{few}dF", "2d3!!kh1"),
            "2d3r1", "d3ro<=2", "3d3ro3kl2", "d{0,0,1}", f"{few}d{{-1,2,2}}", "count(2d3r2 > 1)",
        )  # fmt: skip

    def leaf(self, at):
        if "dice" in at.uses and self.chance(self.dice):
            return self.throw(at)
        return self.made(
            (4, lambda: str(self.random.randint(-2, 5))),
            (0.25, lambda: str(self.one_of(*_EDGES) * self.one_of(1, -1))),
            (2, lambda: self.one_of("size", "flag", "skill", "traveller", "party", "pace.miles")),
            (0.3, lambda: self.one_of("(extra if given(extra) else 1)", "twin", "oil")),
            (6 * ("state" in at.uses), lambda: self.one_of(*STATE, *STATE, *TALLIES)),
            (1 * ("formulas" in at.uses), lambda: self.one_of("load", "gust")),
            (1.5 * self.has["leaving"] * ("state" in at.uses), lambda: "travellers"),
            (
                1.5 * self.has["words"] * ("state" in at.uses),
                lambda: self.one_of("way.miles", "highest(mood.pep)"),
            ),
            (4 * bool(at.locals), lambda: self.local(at, "number") or "1"),
        )

    def number(self, at, depth=2):
        if depth <= 0 or self.chance(0.25):
            return self.leaf(at)

        def part():
            return self.number(at, depth - 1)

        return self.made(
            (6, lambda: f"({part()} {self.one_of('+', '+', '-', '-', '*')} {part()})"),
            (1, lambda: f"({part()} {self.one_of('//', '%')} {self.one_of(2, 3, -2, 200)})"),
            (0.5, lambda: f"(({part()} {self.one_of('//', '%')} oil) if oil else 0)"),
            (1, lambda: f"{self.one_of('min', 'max')}({part()}, {part()})"),
            (0.5, lambda: f"{self.one_of('abs', '-')}({part()})"),
            (1, lambda: f"{self.one_of('total', 'highest', 'lowest')}({part()})"),
            (1, lambda: self.either("number", at, depth)),
            (1.5, lambda: f"({self.test(at, depth - 1)})"),
            (0.5, lambda: f"({self.decimal(at, depth - 1)} // {self.one_of(1, 0.1, 0.3)})"),
            (2, lambda: self.call(at, "number", depth - 1) or part()),
            (1 * at.in_rule, lambda: f"({self.result(at, depth - 1)}.worth // 1)"),
            (
                1 * at.in_rule * self.has["words"],
                lambda: f"({self.result(at, depth - 1)}.span // 0.25)",
            ),
            (1 * self.has["words"] * ("choices" in at.uses), lambda: "(choose gait).pep"),
        )

    def decimal(self, at, depth):
        small = f"({self.number(at, depth)} % 7)"
        return self.one_of(
            f"({small} * rate)", f"({small} / 10 + rate)", f"({small} * 0.1)", "rate", "0.3",
            f"({small} / 3 * pace.hours)", f"max(rate, {small} / 4)", f"(rate - {small} * 0.1)",
            *["fa", "fb", f"({small} / 3)"] * 2 * self.has["fractions"] * ("state" in at.uses),
        )  # fmt: skip

    def test(self, at, depth=1):
        def compared(count, kind="number"):
            parts = (self.of_kind(kind, at, depth) for _ in range(count))
            return f" {self.one_of(*_TESTS)} ".join(parts)

        def part():
            return f"({self.test(at, depth - 1)})"

        is_it, chooses = self.one_of("==", "!="), "choices" in at.uses
        has_words = self.has["words"] and "state" in at.uses
        return self.made(
            (6, lambda: compared(2)),
            (1, lambda: compared(3)),
            (0.7, lambda: compared(2, "decimal")),
            (1, lambda: self.number(at, depth)),
            (2 * ("dice" in at.uses), lambda: self.one_of("1d2 == 1", "1d3 > 1")),
            (3 * (depth > 0), lambda: f"{part()} {self.one_of('and', 'or')} {part()}"),
            (1 * (depth > 0), lambda: f"not {part()}"),
            (0.7, lambda: f"{self.word(at, 0)} {is_it} '{self.one_of(*PACES)}'"),
            (0.7 * at.in_rule, lambda: f"{self.result(at, 0)} {is_it} '{self.one_of(*LABELS)}'"),
            (0.7 * at.in_rule, lambda: f"{self.result(at, 0)} in {self.table(at, 0)}"),
            (1 * has_words, lambda: f"sky {is_it} '{self.one_of(*LABELS)}'"),
            (0.5 * has_words * at.in_rule, lambda: f"sky {is_it} {self.result(at, 0)}"),
            (1 * has_words * chooses, lambda: f"choose gait {is_it} '{self.one_of(*GAITS)}'"),
            (
                1 * self.has["fractions"] * ("state" in at.uses),
                lambda: f"fa {self.one_of(*_TESTS)} 1",
            ),
            (0.5 * chooses, lambda: "choose rest"),
            (0.5 * chooses, lambda: f"choose keep({self.result(at, 0)}, {self.number(at, 0)})"),
        )

    def word(self, at, depth):
        if depth > 0 and self.chance(0.5):
            return f"(pace if {self.test(at, 0)} else '{self.one_of(*PACES)}')"
        is_state = self.has["words"] and "state" in at.uses and self.chance(0.5)
        return self.local(at, "word") or ("way" if is_state else "pace")

    def table(self, at, depth):
        if depth > 0 and self.chance(0.2):
            return self.either("table", at, depth)
        if self.has["words"] and self.chance(0.25):
            return self.one_of("pace.table", "way.table")
        return self.local(at, "table") or self.one_of(*TABLES)

    def result(self, at, depth):
        rolls, known = "dice" in at.uses, self.local(at, "result")
        return known or self.made(
            (2 * rolls, lambda: f"draw({self.table(at, depth)})"),
            (1 * rolls, lambda: f"draw({self.table(at, 0)}, {self.number(at, depth - 1)})"),
            (1 * rolls, lambda: f"redraw({self.local(at, 'result') or 'draw(omens, sa)'})"),
            (2, lambda: f"{self.table(at, 0)}[{self.number(at, depth - 1)}]"),
            (1 * (depth > 0), lambda: self.either("result", at, depth)),
            (2 * (depth > 0), lambda: self.call(at, "result", depth - 1) or "loot[sa]"),
        )

    # Statements

    def change(self, at):
        if self.has["words"] and self.chance(0.2):
            return self.one_of(
                f"way = {self.word(at, 1)}",
                f"sky = {self.one_of(self.result(at, 0), repr(self.one_of(*LABELS)))}",
                f"mood = {self.one_of('choose gait', repr(self.one_of(*GAITS)))}",
            )
        if self.has["fractions"] and self.chance(0.2):
            amount = self.one_of("1 / 3", "0.1", self.decimal(at, 1))
            return f"{self.one_of('fa', 'fb')} {self.one_of('+=', '+=', '-=', '=')} {amount}"
        name = self.one_of(*TALLIES, *STATE, self.local(at, "number") or "ta")
        if self.chance(0.15):
            return f"{name} = {self.one_of('max({}, {})', '{} + {}').format(name, self.number(at))}"
        return f"{name} {self.one_of('+=', '+=', '+=', '-=', '=')} {self.number(at)}"

    def let(self, at):
        name = self.one_of("n0", "n1", "n2", "n2", "r0", "r1", "u0", "w0")
        text = f"let {name} = {self.of_kind(_KINDS[name[0]], at, 2)}"
        at.locals.add(name)
        return text

    def roll(self, at):
        modifier = self.one_of("", "", f" {self.one_of('+', '-')} {self.number(at, 0)}")
        take = f"take {self.result(at, 1)}"
        rolls = "on_roll" in at.rules or not self.has_on_roll
        table = self.local(at, "table") or self.one_of(*TABLES, *["way.table"] * self.has["words"])
        return f"roll {table}{modifier}" if rolls and self.chance(0.6) else take

    def leave(self, at):
        if self.chance(0.25):
            return f"stop {self.one_of('lost', 'late')}"
        return f"return {self.of_kind(at.gives, at)}" if at.gives else "return"

    def block(self, at, depth, counts=(1, 2, 3)):
        at = replace(at, locals=set(at.locals))
        count = self.one_of(*counts)
        return [line for _ in range(count) for line in self.statement(at, depth)]

    def under(self, opener, at, depth, first=(), leaves=0.05):
        lines = [*first, *self.block(at, depth - 1)] + [self.leave(at)] * self.chance(leaves)
        return [f"{opener}:", *(f"    {line}" for line in lines)]

    def branch(self, at, depth):
        lines = self.under(f"if {self.test(at)}", at, depth, leaves=0.3)
        if self.chance(0.25):
            lines += self.under(f"elif {self.test(at)}", at, depth, leaves=0.2)
        return lines + (self.under("else", at, depth, leaves=0.1) if self.chance(0.4) else [])

    def loop(self, at, depth):
        self.loops += 1
        own = f"i{self.loops}"
        test = self.one_of(
            f"{own} < 2", f"{own} < 3 and ({self.test(at)})", f"{own} < sa % 3",
            f"{own} < 5 and 1d2 == 1", f"1d3 > 1 and {own} < 4",
        )  # fmt: skip
        return [f"let {own} = 0", *self.under(f"while {test}", at, depth, [f"{own} += 1"])]

    def travellers(self, at, depth):
        which, test = self.one_of("each", "each", "first"), ""
        by = self.one_of("", " by hp", f" by {self.number(at, 1)}")
        leaving = []
        if self.has["leaving"]:
            test = self.one_of("", " if hp > 1", f" if ({self.test(at, 0)})")
            by = self.one_of(by, by.replace("by", self.one_of("by lowest", "by highest")))
            which, by = self.one_of((which, by), (which, by), ("random", ""))
            leaving = [f"if {self.test(at, 0)}: remove traveller"] * self.chance(0.6)
        return self.under(f"for {which} traveller{test}{by}", at, depth, leaving)

    def on_fuel(self, at):
        free = replace(at, rules=list(RULES), takes=True)
        again = self.one_of(
            self.roll(free), self.call(free, None, 0), f"ta += {self.call(free, 'number', 0)}"
        )
        return ["if fuel > 0:", "    fuel -= 1", f"    {again}"]

    def statement(self, at, depth):
        deep, times = depth > 0, self.one_of("2", "size", "{} % 4 - 1", "{} % 5 / 2")
        return self.made(
            (7, lambda: [self.change(at)]),
            (2, lambda: [self.let(at)]),
            (2 * at.takes, lambda: [self.roll(at)]),
            (2, lambda: [self.call(at, self.one_of(None, None, "number"), 1) or self.change(at)]),
            (0.2, lambda: [self.one_of("shuffle cards", 'say "{sa} and {hp}"')]),
            (0.7, lambda: self.on_fuel(at)),
            (0.2, lambda: [f"if {self.test(at)}: let n3 = 1", "n3 = sb", "tc += n3"]),
            (3 * deep, lambda: self.branch(at, depth)),
            (1 * deep, lambda: self.loop(at, depth)),
            (1 * deep, lambda: self.under(f"repeat {times.format(self.leaf(at))}", at, depth)),
            ((1.5 + 2 * self.has["leaving"]) * deep, lambda: self.travellers(at, depth)),
        )

    # The file

    def rule(self, name):
        (takes, gives), later = RULES[name], list(RULES)[list(RULES).index(name) + 1 :]
        at = Place(later, "judge" in later, gives, set(takes))
        depth, counts = (2, (3, 4, 6)) if name == "journey" else (self.one_of(0, 1, 2), (1, 2))
        if self.is_small or name in ("on_sb", "on_hp", "nudge"):
            depth, counts = (1, (2, 3)) if name == "journey" else (0, (1,))
        lines = ["sa += 1d3 - 2", "for each traveller: hp += 1d2"][: self.one_of(0, 1, 2)]
        lines = lines * (name == "journey") + self.block(at, depth, counts)
        lines += [f"return {self.of_kind(gives, at)}"] if gives else []
        lines += ["take r0"] if name == "on_roll" else []
        lines += self.one_of([], ["if 1d2 == 1: tc += 1"]) if name in ("on_sb", "on_hp") else []
        if name == "on_hp" and self.has["leaving"] and self.has["after"] and self.chance(0.5):
            lines += ["if hp < 0 or hp == 3: remove traveller"]
        heading = f"{name}({', '.join(takes)})" if takes else name
        return "\n".join([f"\"{heading}\" = '''", *lines, "'''"])

    def effect(self):
        at = Place(["grade"] * self.chance(0.3))
        text = self.made(
            (2, lambda: ""),
            (4, lambda: f"{self.one_of(*TALLIES, *STATE)} += {self.one_of(1, 2, -1, '1d2')}"),
            (2, lambda: f"{self.change(at)}; {self.change(at)}"),
            (1, lambda: f"if {self.test(at)}: {self.change(at)}; tb += 1"),
            (0.5, lambda: f"{self.let(at)}; {self.change(at)}"),
            (0.5, lambda: f"if {self.test(at)}: {self.leave(at)}; tc += 1"),
            (1, lambda: "\n".join(self.on_fuel(at))),
        )
        return json.dumps(text)

    def listed(self, name):
        dice, low, high = self.one_of(("1d3", 1, 3), ("1d4", 1, 4), ("2d2", 2, 4), ("2dF", -2, 2))
        firsts = [low, *sorted(self.random.sample(range(low + 1, high + 1), 2))]
        lines = [f"[tables.{name}]", f'dice = "{dice}"', f"deck = {json.dumps(name == 'cards')}"]
        lines += [f"effect = {self.effect()}"] * self.chance(0.4) + ['columns = ["span"]\nrows = [']
        labels = (
            self.random.sample(LABELS, 3) if name == "omens" else self.random.choices(LABELS, k=3)
        )
        for first, after, label in zip(firsts, [*firsts[1:], high + 1], labels, strict=True):
            lines.append(
                f'{{ roll = "{first} to {after - 1}", result = "{label}", '
                f"effect = {self.effect()}, worth = {self.one_of(-1, 0, 0, 2, 0.5)}, "
                f"span = {self.one_of(0, 1, 1, 0.5)} }},"
            )
        return "\n".join([*lines, "]"])

    def state(self, name):
        is_each, fixed = name in ("hp", "mud"), Place(uses=(), in_rule=False)
        start = self.one_of("0", "1", "size", "oil", "skill", self.number(fixed, 1))
        parts = [
            f'start = "{"1d2" if self.chance(0.1) else start}"',
            f"each = {json.dumps(is_each)}",
        ]
        tops = [3, 200, '"size + 2"', '"roof"', *['"skill + 1"'] * is_each]
        # Bounds that move. Each reads only state that is declared above it.
        tops += ['"abs(sa) + 1"', '"abs(ta) + 2"'] * (name != "sa")
        tops += ['"abs(sb) + 1"'] * (name not in ("sa", "sb")) + ['"abs(hp)"'] * (name == "mud")
        if name in ("sb", "hp") and self.has["after"]:
            parts.append(f'after = "on_{name}"')
        parts += ["min = " + self.one_of("0", "-2", '"-size"')] * self.chance(0.5)
        parts += [f"max = {self.one_of(*tops)}"] * self.chance(0.5)
        return f"{name} = {{ {', '.join(parts)} }}"

    def word_declarations(self, read):
        gaits = ", ".join(f"{gait} = {{ pep = {n} }}" for n, gait in enumerate(GAITS))
        policy = self.one_of("trot", f"'run' if {self.test(read)} else 'walk'")
        return [
            f'gait = {{ default = "{policy}", options = {{ {gaits} }} }}',
            '[state]\nway = "pace"',
            f'sky = {{ options = {LABELS}, start = "{self.one_of(*LABELS)}" }}',
            f"mood = {{ each = true, options = {{ {gaits} }} }}",
        ]

    def game(self):
        plain = Place(uses=("state",), in_rule=False)
        read = Place(uses=("state", "formulas"), in_rule=False)
        policy = Place(locals={"r0", "n0"}, uses=("state", "formulas"))
        ends = {f"{name}_left": name for name in STATE} | {"places": "total(hp * traveller - mud)"}
        ends |= {"mixed": self.number(read), "part": self.decimal(read, 1), "sum": "ta - tb + sa"}
        ends |= {"left": "travellers"} if self.has["leaving"] else {}
        ends |= {"fa_left": "fa", "fa_whole": "fa // 1"} if self.has["fractions"] else {}
        if self.has["words"]:
            ends |= {"words": "way.miles + 3 * (sky == 'Sun') + 6 * total(mood.pep)"}
        carried = ["sa", "fuel", *["fa"] * self.has["fractions"], *["way"] * self.has["words"]]
        stages = [f"carried = {self.random.sample(carried, 2)}", 'last = ["sb_left"]']
        stages = ["[stages]", *stages, 'highest = ["tb"]', 'first = ["oil_left"]']
        return "\n".join(
            [
                "[tallies]\nta = {}\ntb = {}\ntc = {}\npeak = { highest = true }",
                *["fb = { decimals = true }"] * self.has["fractions"],
                *stages * self.has["stages"],
                "[settings]",
                f"party = {self.one_of(1, 2, 2, 3)}",
                f"size.default = {self.one_of(0, 1, 2)}\nflag = {self.one_of('true', 'false')}",
                *["size.staged = true"] * self.has["stages"],
                f'rate = {self.one_of(0.1, 0.3, 0.7, 1.5)}\noil = 2\nextra = {{}}\ntwin = "size"',
                "skill = { default = 2, each = true }",
                'pace.default = "steady"',
                *(
                    f"pace.options.{pace} = {{ miles = {n}, hours = {1.2 * n:.1f}"
                    + f', table = "{TABLES[n]}"' * self.has["words"]
                    + " }"
                    for n, pace in enumerate(PACES)
                ),
                "[choices]",
                f'rest = "{self.test(replace(read, uses=("state", "dice")))}"',
                f'"keep(r0, n0)" = "{self.test(policy)}"',
                *(self.word_declarations(read) if self.has["words"] else ["[state]"]),
                f"fuel = {self.one_of(0, 1, 2, 3)}",
                *["fa = { start = 'rate', min = 0, max = 2.5, decimals = true }"]
                * self.has["fractions"],
                *map(self.state, STATE),
                '[formulas]\nroof = "size + 1"',
                f'load = {{ value = "{self.number(plain)}", each = true }}',
                f'gust = "{self.number(plain, 1)}"',
                "[metrics]",
                *(f'{name} = "{formula}"' for name, formula in ends.items()),
                '[fates]\nlost = "were lost"\nlate = "were late"\n[rules]',
                *(self.rule(name) for name in RULES if name != "on_roll" or self.has_on_roll),
                *map(self.listed, TABLES),
            ]
        )

    def sweep(self):
        """Settings for a few scenarios that can be played together."""
        values = {
            "size": [0, 1, 2], "flag": [True, False], "rate": [0.1, 0.2, 1.0], "pace": PACES,
            "skill": [0, 1, 3], "rest": ["true", "false", "sa > 0"], "extra": [0, 2],
        }  # fmt: skip
        values |= {"gait": ["walk", "run", "'trot' if sa else 'run'"]} if self.has["words"] else {}
        names = self.random.sample(sorted(values), self.one_of(0, 1, 2))
        count = self.one_of(2, 3) if names else 1
        cells = [{name: self.one_of(*values[name]) for name in names} for _ in range(count)]
        if self.has["stages"]:
            cells = [own | {"size": self.one_of("2/0", "0/1", "1/1")} for own in cells]
        return cells
