"""What holds for each of the games that share their settings."""

import random
import re

import pytest

import simcore
from simcore.compiler.measure import quantity
from simcore.runtime.runner import play_block
from simcore.systems import load_system, shipped_text
from tests.compiler.games import every_metric, loaded, scenario_for
from tests.compiler.plain import Game, Journey
from tests.helpers import ROOT, house

#: For each game, a short trip on which most of its rules are played.
HARD_TRIPS = {
    "srd5": {"miles": 90, "extra_hours": 3, "food_days": 1, "terrain": "desert", "water_days": 1},
    "wwn": {"miles": 45, "terrain": "desert", "water_days": 0, "forage": "half_day", "survive": 1},
    "cairn": {"miles": 20, "season": "winter", "food_days": 1, "night_march": "days == 2"},
    "mausritter": {"miles": 6, "season": "winter", "food_days": 0, "free_slots": 0},
}
SHARED = {"miles": 72, "terrain": "forest", "road": False, "party": 4, "food_days": 7}
TERRAINS = ["plains", "forest", "hills", "mountains", "swamp", "desert"]


@pytest.mark.parametrize("name", HARD_TRIPS)
def test_it_has_the_shared_names_and_draws_no_note(name):
    book = loaded(shipped_text(name))
    assert SHARED.items() <= book.default_values.items()
    assert book.settings["terrain"].choices == TERRAINS
    assert {"days", "hungry_days"} <= book.metrics.keys()
    assert book.notes == ()


@pytest.mark.parametrize("name", HARD_TRIPS)
def test_its_licence_and_notice_are_shown(name):
    credit = load_system(name).credit
    assert credit.notice in " ".join(str(simcore.describe(name)).split())
    assert credit.notice in str(simcore.export(name))
    assert credit.licence in simcore.run(name, n=10).request.credit
    assert credit.author.split()[-1] in (ROOT / "docs" / f"{name}.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["srd5", "mausritter"])
def test_the_readme_has_the_words_that_a_licence_sets(name):
    def words(text):
        return " ".join(re.sub(r"\(https:\S+?\)|[][]", "", text).split()).replace(" ,", ",")

    notice = words(load_system(name).credit.notice).removesuffix(" .")
    assert notice in words((ROOT / "README.md").read_text("utf-8"))


@pytest.mark.parametrize("name", HARD_TRIPS)
def test_the_plain_interpreter_gives_the_same_means(name):
    text, settings, dice = shipped_text(name), HARD_TRIPS[name] | {"party": 2}, random.Random(0)

    def throw(ways, _):
        return dice.choices(*zip(*ways, strict=True))[0]

    rules, book = Game(text, **settings), loaded(text)
    ends = [Journey(rules, throw).outcome() for _ in range(150)]
    # Days are infinite for those that never arrive, so they are read as `lasted`.
    measures = [own for own in every_metric(book) if own.name != "days"]
    measures.append(quantity(book, "lasted"))
    ends = [end | {"lasted": end["days"]} for end in ends]
    batch = play_block([scenario_for(book, **settings)], range(20_000), 0, measures)
    for measure in measures:
        mean, error = batch[measure].mean(), batch[measure].std() / len(ends) ** 0.5
        assert abs(sum(end[measure.name] for end in ends) / len(ends) - mean) <= 4.5 * error + 0.02


NEW_WORDS = """
[tallies]
walked = { decimals = true }
[state]
last = { options = ["Dry", "Wet"], start = "Dry" }
[choices.cloak]
default = "'thick' if last == 'Wet' else 'thin'"
options = { thin = { weight = 0.25, sky = "showers" }, thick = { weight = 0.5, sky = "showers" } }
[rules]
long_rest = '''
let worn = choose cloak
let today = draw(worn.sky)
last = today
walked += worn.weight * today.mud + 1 / 3
for random traveller if today == "Wet": remove traveller
'''
[tables.showers]
dice = "d{1,1,2}"
columns = ["mud"]
rows = [{ roll = "1", result = "Dry", mud = 0.5 }, { roll = "2", result = "Wet", mud = 2 }]
"""


@pytest.mark.parametrize("kind", ["toml", "xlsx"])
def test_an_export_carries_the_new_declarations(kind, tmp_path):
    file = tmp_path / f"out.{kind}"
    simcore.export("srd5", rules=house(NEW_WORDS), out=file)
    before, after = (
        simcore.run("srd5", rules=rules, n=200).journeys() for rules in (house(NEW_WORDS), file)
    )
    assert before.walked.nunique() > 2
    assert after.equals(before)
