"""Games on which 0.2.0 gave a wrong figure, or crashed."""

from pathlib import Path

import pytest

import simcore
from simcore import InputError
from tests.compiler.games import check, check_odds, loaded

FAULTS = Path(__file__).parent / "faults"


def text(name):
    return (FAULTS / f"{name}.toml").read_text()


@pytest.mark.parametrize(
    ("name", "settings", "figures"),
    [
        ("after-zero", {}, {"checks": 1}),
        ("after-own", {}, {"x": 2}),
        ("after-own-helper", {}, {"x": 2}),
        ("carried-bound", {"cap": "10/3"}, {"left": 3}),
        ("falling-bound", {}, {"left": 6}),
        ("peak", {}, {"worst": 5}),
        ("stage-ratio", {"peril": "1/1/1"}, {"pace": 10, "food_left": 17, "starving": 1}),
        ("tell-return", {}, {"loot": 1}),
    ],
)
def test_a_sure_figure(name, settings, figures):
    for formula, value in figures.items():
        check(text(name), value, formula, **settings)


@pytest.mark.parametrize(
    ("name", "settings", "means"),
    [("after-zero", {"damage": "0..2"}, [1, 1, 1]), ("carried-bound", {"cap": "10/3,9/9"}, [3, 7])],
)
def test_a_sweep_agrees(name, settings, means):
    swept = simcore.sweep(FAULTS / f"{name}.toml", n=9, **settings).summary()
    assert swept.query("metric != 'arrived'")["mean"].tolist() == means


def test_odds():
    check_odds(text("after-dice"), {0: (5 / 6) ** 4, 1: 1 - (5 / 6) ** 4}, "faints >= 1")
    check_odds(text("rows-without-rolls"), {0: 0.5, 1: 0.5}, "wet")


def test_one_save_is_played_as_written_with_a_note():
    check(text("one-save"), 0, "tired", con="10/0/0/0")
    assert "for each traveller" in loaded(text("one-save")).notes[0]


@pytest.mark.parametrize(("name", "party"), [("party-state", 4), ("staged-party", "2/3")])
def test_a_party_that_changes_is_refused(name, party):
    with pytest.raises(InputError, match="remove traveller"):
        simcore.run(FAULTS / f"{name}.toml", party=party)
