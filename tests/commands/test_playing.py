"""`--from`, as each command takes it."""

import shlex

import pytest

import simcore
from tests.helpers import csv_rows, house, shell

WALK = """
tallies = ["days"]
[settings]
pace = 1
[choices]
hurry = false
[state]
to_go = 20
mood = 0
[rules]
journey = '''
mood = 1d6
each day while to_go > 0:
    days += 1
    to_go -= pace + choose hurry
    roll events
'''
[tables.events]
dice = "1d2"
rows = [{ roll = "1", result = "Calm" }, { roll = "2", result = "Gloom", effect = "mood -= 1" }]
"""
FROM = {"from_": "days=100 to_go=4", "n": 200}


def test_the_known_answers():
    trip = [
        "run",
        "journeys",
        "skill=13",
        "peril=4",
        "planned_days=6",
        "--exact",
        "--metric",
        "days",
    ]
    state = "legs=2 legs_left=2 peril=6 delay=3"
    days, chance = csv_rows(*trip, "--from", state, "--chance", "days <= 11")
    assert float(days["mean"]) == pytest.approx(10.7417, abs=5e-5)
    assert float(chance["mean"]) == pytest.approx(0.92581, abs=5e-6)
    state = "day=2 hexes_left=8 lost=true rations=4 fatigue=2/0/3/1"
    (chance,) = csv_rows("run", "hexcrawl", "--from", state, "--metric", "days <= 7")
    assert float(chance["mean"]) == pytest.approx(0.552, abs=0.006)


def test_every_command_plays_from_there():
    game = house(WALK)
    assert simcore.run(game, **FROM).mean("days") == 104
    assert simcore.run(game, readings=True, **FROM).summary()["p50"][1] == 104
    assert simcore.tell(game, **FROM).totals["days"] == 104
    grid = simcore.sweep(game, pace=[1, 2], **FROM)
    assert (list(grid.mean("days")), grid.cell(pace=2).mean("days")) == ([104, 102], 102)
    assert list(simcore.sweep(game, scenarios=[{"pace": 4}], **FROM).mean("days")) == [101]
    change = simcore.compare(game, vs="pace=2", metric="days", **FROM).summary()
    assert (change.base[0], change.value[0]) == (104, 102)
    assert set(simcore.sensitivity(game, **FROM).summary().base) == {104}
    advice = simcore.advise(game, pace=[1, 2], minimize="mean(days)", **FROM).summary()
    assert list(advice["mean(days)"]) == [102, 104]
    play = simcore.strategy(game, minimize="mean(days)", **FROM).summary()
    assert list(play.value) == pytest.approx([104, 102, 102])
    assert "104 days" in simcore.report(game, **FROM).page(lambda chart: b"")


def test_a_note_names_what_is_left_to_the_dice():
    assert "does not give mood" in simcore.run(house(WALK), **FROM).notes[0]
    assert simcore.run(house(WALK), from_={"to_go": 4, "mood": 2}).notes == []


def test_its_command_and_an_experiment_repeat_it(write, tmp_path):
    write("walk.toml", WALK)
    trip = simcore.run("walk.toml", **FROM)
    assert shell(*shlex.split(trip.command)[1:], "--format", "csv").stdout == trip.text("csv")
    write("now.toml", 'command = "run"\nsystem = "walk.toml"\nfrom = "days=100 to_go=4"\nn = 200')
    stored = simcore.experiment("now.toml")
    assert stored.manifest["from"] == "days=100 to_go=4"
    assert (stored.folder / "results.csv").read_text() == trip.text("csv")


def test_state_that_is_typed_as_a_setting_points_to_from():
    refusal = shell("run", "hexcrawl", "hexes_left=8")
    assert refusal.exit_code == 2
    assert '--from "hexes_left=8"' in refusal.stderr


@pytest.mark.long
def test_other_readings_and_the_games_own_candidates_start_there_too():
    asked = {"from_": "legs=2 legs_left=1 delay=50", "n": 200}
    reread = simcore.run("journeys", readings=True, metric="delay", **asked).summary()
    assert reread["mean"].min() > 45
    assert (
        simcore.advise("journeys", minimize="mean(delay)", **asked).summary()["mean(delay)"].min()
        > 45
    )


def test_from_says_that_it_cannot_know_which_cards_are_dealt():
    note = "which cards have been dealt"
    assert note in " ".join(simcore.run("cards", from_="days=2", n=100).notes)
    assert note not in " ".join(simcore.run("cards", n=100).notes)
