"""Rules as earlier releases stored them still open, and mean the same."""

import pytest

import simcore
from tests.helpers import ROOT

STORED = ROOT / "tests" / "format_1"
TEXT = STORED / "rule_text"


@pytest.mark.parametrize(
    ("system", "file", "settings"),
    [
        ("journeys", STORED / "journeys-export.toml", {"research": 2, "new_region": True}),
        ("journeys", TEXT / "journeys-export.toml", {"research": 2, "peril": "2/4"}),
        ("hexcrawl", TEXT / "hexcrawl-export.toml", {"route": "4:road/3:familiar", "rush": True}),
        ("hexcrawl", STORED / "hexcrawl-export.toml", {"rush": True, "give_up": "rations"}),
    ],
)
def test_an_unedited_export_changes_nothing(system, file, settings):
    shipped, stored = (
        simcore.run(system, rules=rules, n=20_000, **settings).summary() for rules in (None, file)
    )
    assert stored["mean"].to_dict() == pytest.approx(shipped["mean"].to_dict(), rel=0.05, abs=0.01)


@pytest.mark.parametrize("file", ["tiring.toml", "tiring.xlsx"])
def test_a_replaced_rule_and_its_new_setting(file):
    asked = {"hexes": 3, "rush": True, "comfortable_camp": False, "rush_fatigue": 4, "n": 500}
    assert simcore.run("hexcrawl", rules=TEXT / file, **asked).journeys().peak_burden.min() == 4


def test_a_game_and_an_advised_play():
    game = TEXT / "pass.toml"
    plain = simcore.run(game, stretches=1, food=1, exact=True)
    assert plain.chance("arrived = 1") == pytest.approx(2 / 3)
    as_set, advised = (
        simcore.run(game, rules=rules, food=6, exact=True).chance("arrived = 1")
        for rules in (None, TEXT / "play.toml")
    )
    assert advised > as_set + 0.001
