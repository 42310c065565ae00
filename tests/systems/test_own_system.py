"""A system from a Python file gets every command."""

import pytest

import simcore
from tests.helpers import ROOT, csv_rows, shell

IRONSWORN = ROOT / "examples" / "ironsworn.py"


def test_the_published_odds_are_reproduced_exactly():
    first_leg = simcore.run(IRONSWORN, wits=2, max_legs=1, exact=True)
    odds = [
        600 * first_leg.chance(f"{name} == 1") for name in ("strong_hits", "weak_hits", "misses")
    ]
    assert odds == pytest.approx([139, 262, 199], abs=1e-9)


def test_only_two_tens_spoil_a_full_track():
    assert simcore.run(IRONSWORN, exact=True).chance("arrived = 1") == pytest.approx(0.99)


def test_rolling_the_same_dice_twice_gives_fresh_luck():
    sampled = simcore.run(IRONSWORN, max_legs=1).chance("weak_hits == 1")
    assert sampled == pytest.approx(262 / 600, abs=0.007)


@pytest.mark.parametrize(
    ("command", "words", "says"),
    [
        ("run", ["--exact"], "missed the roll to arrive"),
        ("sweep", ["wits=1..3", "rank=dangerous,formidable", "--plot", "grid.png"], "mean legs"),
        ("tell", ["--worst", "misses"], "Challenge die"),
        ("describe", [], "Shawn Tomkin"),
        ("compare", ["--vs", "wits=3"], "lowers legs"),
        ("sensitivity", ["-n", "500"], "wits -1"),
        ("tune", ["--retune", "price", "--target", "mean(fights) = 0.41"], "target is reached"),
        (
            "advise",
            ["ready_at=4..10", "--require", "chance(arrived = 1) >= 0.9", "--minimize", "ready_at"],
            "Choose ready_at=7",
        ),
        ("report", ["-n", "2000"], "A typical journey"),
        ("odds", ["price"], "1 in 3"),
        ("export", [], "[tables.price]"),
    ],
)
def test_every_command(command, words, says, write):
    result = shell(command, IRONSWORN, *words)
    assert result.exit_code == 0, result.stderr
    assert says in " ".join(result.stdout.split())


def test_house_rules_apply(write):
    rules = write("harsh.toml", '[tables.price]\nrows = [{ roll = "1-6", effect = "fights += 1" }]')
    means = {row["metric"]: row["mean"] for row in csv_rows("run", IRONSWORN, "--rules", rules)}
    assert means["fights"] == means["misses"]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('trip["wits"]', 'trip["witz"]', "line 31: unknown name 'witz'. Did you mean 'wits'?"),
        ('trip.add("leg")', "trip.add(leg)", "NameError"),
        ('trip.add("leg")', 'trip.add("leg", 0.5)', "whole numbers"),
        ('trip["leg"] >=', 'trip["misses"] >=', "misses is not state"),
        ("def travel(trip):", "def travel(trip)", "line 30"),
        ('headline=["legs"', 'headline=["leggs"', "Did you mean 'legs'?"),
        ("system = System(", "system = dict(", "must define one system"),
        ('Sum("fights"', 'Sum("misses"', "declared twice"),
    ],
)
def test_a_mistake_in_the_file_is_named_without_a_traceback(old, new, says, write):
    result = shell("run", write("mine.py", IRONSWORN.read_text().replace(old, new)))
    assert result.exit_code == 2
    assert says in result.stderr
