"""Whatever a file holds, it is played or refused with a message, and nothing else goes wrong.

SIMCORE_GAMES=0:5000 tries those seeds in place of the usual few.
"""

import copy
import os
import random
import re
import tomllib
from contextlib import suppress

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from simcore import InputError
from simcore.dice.distribution import parse_dice
from simcore.runtime.runner import play_block
from simcore.syntax.lexer import KEYWORDS
from simcore.syntax.parser import parse_formula, parse_rule
from simcore.syntax.source import Text
from simcore.systems import shipped_text
from tests.compiler.games import every_metric, loaded, scenario_for
from tests.compiler.random_games import Writer

SEEDS = range(*map(int, os.environ.get("SIMCORE_GAMES", "0:25").split(":")))
PIECES = [
    *"()[]{}+-*/%<>=,;:.!#\"'\n\t é²İ", "\n    ", "+=", "1", "0.5", "1e99", "d6", "2d", "d(", "kh",
    "dF", "t6", "count(", "draw(", "redraw(", "total(", "mean(", "given(", ".worth", " traveller ",
    *(f" {word} " for word in sorted(KEYWORDS)),
    *(f" {name} " for name in ("sa", "hp", "ta", "pace", "omens", "r0", "camp", "rest", "load")),
]  # fmt: skip
VALUES = [
    0, -1, 2.5, 10**18, 10**400, float("inf"), float("nan"), True, "", " ", "sa", "party", "1d6",
    "pace", "omens", "camp()", "draw(omens)", "choose rest", "'slow'", "arrived", "load", "1/2",
    "traveller", "camp", "rest", [], [1], ["sa"], ["a", "b"], [[]], {}, {"a": 1}, {"a": {"b": 1}},
]  # fmt: skip
KEYS = [
    "default", "min", "max", "options", "each", "start", "value", "after", "staged", "decimals",
    "slider", "terrain", "length", "highest", "deck", "dice", "effect", "name", "headline", "times",
    "party", "sa", "ta", "rest", "omens", "load", "camp", "on_roll", "f(a", "journey(a)", "stages",
]  # fmt: skip


def try_to_play(text):
    print(text)
    with suppress(InputError):
        book = loaded(text)
        play_block([scenario_for(book)], range(3), 0, every_metric(book))


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=20))
def test_any_text_is_parsed_or_refused(text):
    for parse in (
        parse_dice,
        lambda text: parse_formula(text, {"sa"}, goal=True),
        lambda text: parse_rule(Text(text), {"sa"}, {"omens"}),
        lambda text: parse_rule(Text(text), {"sa"}, {"omens"}, is_effect=True),
    ):
        with suppress(InputError):
            assert parse(text) is not None


@pytest.mark.parametrize("seed", SEEDS)
def test_a_game_with_a_word_changed(seed):
    luck = random.Random(seed)
    file = tomllib.loads(Writer(seed).game())
    names = re.findall(r"[a-z]\w+", " ".join(file["rules"].values()))
    rule = luck.choice(["journey", *file["rules"]])
    words = re.split(r"(\w+)", file["rules"][rule])
    words[luck.randrange(1, len(words), 2)] = luck.choice(luck.choice([PIECES, names, names]))
    file["rules"][rule] = "".join(words)
    try_to_play(tomlkit.dumps(file))


def holders(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value[:1]:
            yield from holders(inner)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_game_with_a_declaration_changed(seed):
    luck = random.Random(seed)
    text = Writer(seed).game() if seed % 8 else shipped_text(luck.choice(["journeys", "hexcrawl"]))
    file = tomllib.loads(text)
    holder = luck.choice(list(holders(file)))
    key = luck.choice(luck.choice([KEYS, list(holder) or KEYS]))
    if luck.random() < 0.1:
        holder.pop(key, None)
    else:
        holder[key] = copy.deepcopy(luck.choice(VALUES))
    try_to_play(tomlkit.dumps(file))
