"""House rules of format 1 mean what they did, whatever words rule text has come to use."""

import json
import re

import pytest

import simcore
from simcore.runtime.runner import play_block
from simcore.syntax.lexer import KEYWORDS, RESERVED
from tests.compiler.games import every_metric
from tests.helpers import house, scenario

#: A table that every journey rolls on.
HOOKS = {"journeys": "true_peril", "hexcrawl": "weather_in_sun"}
WORDS = ["abs", "total", "highest", "given", "draw", "count", "traveller", "first", "t6", "df", "l"]
#: Formulas and settings that only rule text has.
NEW = {"journeys": ["success", "legs_needed", "planned_days", "reroll"], "hexcrawl": ["bonuses"]}


def names_for(system):
    book = scenario(system).rulebook
    names = {*WORDS, *NEW[system], *KEYWORDS, *book.system.rules, *book.system.fates}
    for rule in book.system.rules.values():
        names.update(rule.takes, re.findall(r"let (\w+)", rule.text.words))
    older = {*RESERVED, "roll", *book.tables, *book.metrics, *book.settings, *book.fields}
    return sorted(names - older | {*NEW[system]})


def table(name, effect):
    return (
        f'[tables.{name}]\ndice = "d1"\nrows = [{{ roll = "1", effect = "{effect}", worth = 0 }}]\n'
    )


def outcomes(system, rules):
    made = scenario(system, rules)
    measures = every_metric(made.rulebook)
    batch = play_block([made], range(50), 0, measures)
    return {measure.name: batch[measure].tolist() for measure in measures}


@pytest.mark.parametrize("system", HOOKS)
@pytest.mark.parametrize("kind", ["tally", "table"])
def test_a_new_word_can_name_a_tally_or_a_table(system, kind, tmp_path):
    names, hook = [*names_for(system), *RESERVED * (kind == "table")], HOOKS[system]
    usual = outcomes(system, house('tallies = ["own"]\n' + table(hook, "own += 1")))
    if kind == "tally":
        effect = "; ".join(f"{name} += 2; if 1: {name} -= 1" for name in names)
        text = f"tallies = {json.dumps(['own', *names])}\n" + table(hook, f"own += 1; {effect}")
        wanted = usual | dict.fromkeys(names, usual["own"])
    else:
        text = 'tallies = ["own"]\n' + table(hook, "; ".join(f"roll {name}" for name in names))
        text += "".join(table(name, "own += 1") for name in names)
        wanted = usual | {"own": [times * len(names) for times in usual["own"]]}
    assert outcomes(system, house(text)) == wanted
    simcore.export(system, rules=house(text), out=tmp_path / "all.toml")
    assert outcomes(system, tmp_path / "all.toml") == wanted
