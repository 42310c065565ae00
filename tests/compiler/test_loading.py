"""A mistake is marked, with what to write; and no file can go on for long."""

import pytest

from simcore import InputError
from simcore.analysis.narration import told
from tests.compiler.games import game, loaded, played, scenario_for, solved

WORLD = """
[settings]
party = 3
size = 2
pace = { default = "slow", options = ["slow", "fast"] }
[state]
hp = { start = 5, each = true }
[fates]
lost = "were lost"
[choices]
rest = true
[tables.omens]
dice = "1d6"
rows = [{ roll = "1-3", result = "Rain" }, { roll = "4-6", result = "Sun" }]
"""


def marked_in(message):
    first, line, carets = message.split("\n")
    return first, line[carets.index("^") : len(carets)]


@pytest.mark.parametrize(
    ("text", "mark", "advice"),
    [
        ("if x > 1", "", "a colon is missing. Write if x > 1:"),
        ("repeat 3 times:", "times", "leave this word out"),
        ("if x is 1: y += 1", "is", "compare with a sign"),
        ("x =+ 1", "=+", "write +="),
        ("x + 1", "x + 1", "Write x += 1"),
        ("x++", "++", "+= 1"),
        ("if pace == 'fsat': x += 1", "'fsat'", "Did you mean 'fast'"),
        ("if pace == fast: x += 1", "fast", 'goes in quotes: "fast"'),
        ("if draw(omens) == Rain: x += 1", "Rain", "A result goes in quotes"),
        ("if pace == “fast”: x += 1", "“", "curly quote"),
        ("if x:\n\tx += 1\nif y:\n    y += 1", "y", "tabs and spaces"),
        ("x += 1\n  y += 1", "y", "does not line up"),
        ("if x: y += 1; x += 1", "x", "unclear whether"),
        ("if x: y += 1\nelse if y: y += 1", "else if", "write elif"),
        ("if x <> 1: y += 1", "<>", "write !="),
        ("if x >= 2 and <= 4: y += 1", "<=", "Name it again"),
        ("if 1d6 in [1, 2]: x += 1", "[", "1 <= x <= 3"),
        ("until x > 3:", "until x > 3:", "while not"),
        ("for i in range(3): x += 1", "for", "repeat 3:"),
        ("while x < 3: break", "break", "the loop's while"),
        ("// a comment", "//", "starts with #"),
        ("roll 1d6", "1d6", "let result = 1d6"),
        ("roll omen", "omen", "Did you mean 'omens'"),
        ("omens", "omens", "Write roll omens"),
        ("let r = roll omens", "roll", "draw(TABLE)"),
        ("x += draw(omens)", "draw(omens)", ".worth"),
        ("shuffle omens", "omens", "deck = true"),
        ("gold += 1", "gold", 'tallies = ["gold"]'),
        ("size += 1", "size", "under [state]"),
        ("let x = 3", "x", "a tally already"),
        ("let max = 3", "max", "cannot be a name"),
        ("if y: let z = 1\nx += z", "z", "Write let z = 0 before"),
        ("stop", "stop", "write return"),
        ("if rest: x += 1", "rest", "write choose rest"),
        ("journey(1)", "journey(1)", "takes no values, not 1"),
        ("x += 1d6 / 2", "1d6 / 2", "Use //"),
        ("x += floor(y / 2)", "floor(y / 2)", "x // 2"),
        ("x += size d6", "d6", "(n)d6"),
        ("x += sized6", "sized6", "(size)d6"),
        ("x += 1dsize", "1dsize", "1d(size)"),
        ("x += max(2d6)", "max(2d6)", "2d6kh1"),
        ("x += traveller.hp", "traveller.hp", "write hp alone"),
        ("x += (1d6", "(", "Close this one"),
        ("say Hello", "Hello", "in quotes"),
    ],
)
def test_a_beginner_s_mistake(text, mark, advice):
    with pytest.raises(InputError) as refused:
        loaded(game(text, WORLD))
    first, found = marked_in(str(refused.value))
    assert first.startswith(f"game.toml, rule journey, line {4 + text.count(chr(10))}: ")
    assert advice in first
    assert found == mark


def test_no_rule_can_read_a_fate():
    with pytest.raises(InputError, match="write stop lost"):
        loaded(game("if lost: x += 1", WORLD))


@pytest.mark.parametrize(
    ("more", "advice"),
    [
        ("[state]\ndie = oil", 'Write die = "oil"'),
        ("[settings]\nlit = True", "Write lit = true"),
        ("[settings]\noil = { default = 3,\n min = 1 }", "on one line"),
        ("[rules]\nburn = 'x += 1'", "there already"),
        ("burn = '''\nx += 1", "never closed"),
        ("burn(risk) = 'x += 1'", "goes in quotes"),
        ("[state]\ndie = { min = 5, max = 1 }", "more than its max"),
        ("[state]\ndie = { each = true }", "party = 4"),
        ("[formulas]\n'half(n)' = 'n // 2'", "Make it a rule"),
        ("[formulas]\na = 'b'\nb = 'a'", "from itself"),
        ("[settings]\noil = inf", "not allowed"),
        ("[metrics]\nbest = 'highest(2d6)'", "2d6kh1"),
    ],
)
def test_a_mistake_in_a_declaration(more, advice):
    with pytest.raises(InputError) as refused:
        loaded(game("x += 1", more))
    assert advice in str(refused.value)


def doubling(line, count, last):
    return "\n".join([*(line.format(n, n + 1) for n in range(count)), f"a{count} = '{last}'"])


CARDS = ", ".join(f"{{ roll = {n}, effect = 'x += {n}' }}" for n in range(1, 61))
ENDLESS = {
    "loop": game("while x < 3: y += 1"),
    "rare loop": game("if 1d9 == 1:\n    while true: x += 1d2"),
    "nested": game("repeat 999:\n    repeat 999:\n        repeat 999: x += 1d2"),
    "deep": game("".join(" " * n + "repeat 2:\n" for n in range(40)) + " " * 40 + "x += 1"),
    "calls": game("a0", rules=doubling("a{0} = 'a{1}; a{1}'", 60, "x += 1")),
    "itself": game("x += 1; journey"),
    "formulas": game(
        "while true: x = a0", "[formulas]\n" + doubling("a{0} = 'a{1} + a{1}'", 8, "x % 2")
    ),
    "deck": game("while true: roll cards", f"[tables.cards]\ndeck = true\nrows = [{CARDS}]"),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_journey_without_end_is_named(name, monkeypatch):
    for module in ("runtime.batch", "solvers.exact.paths"):
        monkeypatch.setattr(f"simcore.{module}.MAX_STEPS", 20_000)
    text = ENDLESS[name]
    for play in (
        lambda: played(text, n=50),
        *[lambda: solved(text)] * (name != "deck"),
        lambda: [told(scenario_for(loaded(text)), journey, 0) for journey in range(50)],
    ):
        with pytest.raises(InputError, match=r"rule \w+, line \d+: .*without end"):
            play()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (game("", "[metrics]\n" + doubling("a{0} = 'a{1} + a{1}'", 45, "x")), "300,000 parts"),
        (game("", "[metrics]\na = '" + "(0 < " * 22 + "y" + " < 5)" * 22 + "'"), "300,000 parts"),
        (game("", "[settings]\nparty = 1000"), "from 1 to 50"),
        (game("x = (1d100)d(1d100)"), "too many sizes"),
        (game("x = (1d2 + 999)d6"), "1 to 100 dice"),
        (
            game("roll a", "[tables.a]\ndice = '99d99'\ndeck = true\nrows = [{ roll = 'any' }]"),
            "a deck",
        ),
        (game("x = " + "(" * 99 + "1" + ")" * 99), "nested"),
        (game("", "[state]\n" + doubling("a{0} = {1}", 1_001, "0")), "too many names"),
        (game("", rules=doubling("a{0} = '" + "x += 1;" * 999 + "'", 30, "")), "too long"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_is_too_big_is_refused(text, limit):
    with pytest.raises(InputError, match=limit):
        played(text, n=2_000)
