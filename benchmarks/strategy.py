"""Finding a card: its time beside the last release's, and its figure beside hand-made plays."""

import csv
import io
import re
import shlex
import statistics
import subprocess
import sys
from itertools import product

import simcore
from benchmarks.last_release import both_trees
from benchmarks.timing import children_seconds, command_megabytes, environment, show

#: Each goal is a chance to raise. Most need two choices to change together.
HEXCRAWLS = [
    ({"hexes": 14, "desert": True, "water": 3}, "days <= 5 and peak_burden <= 3"),
    ({"hexes": 16, "rations": 1}, "days <= 6 and peak_burden <= 2"),
    ({"hexes": 12}, "days <= 5"),
    ({"hexes": 20, "rations": 0}, "days <= 8 and hungry_days <= 2"),
    ({"hexes": 10, "terrible": True}, "days <= 6 and peak_burden <= 3"),
    ({"hexes": 18, "desert": True, "water": 2, "road": True}, "days <= 5 and peak_burden <= 3"),
    ({"hexes": 12, "desert": True, "water": 4}, "days <= 4 and drain_hits <= 3"),
    ({"hexes": 15, "rations": 1, "party": 6}, "days <= 7 and surprised <= 0 and hungry_days <= 3"),
    ({"hexes": 24, "drain": "everyone"}, "days <= 8 and peak_burden <= 4"),
    ({"hexes": 9, "rations": 0, "forage_bonus": 0}, "days <= 4 and hungry_days <= 4"),
]
VERY_FAR = (
    'journeys skill=13 peril=4 distance=very_far research=3 --minimize "mean(delay + scenes)"'
)
#: Two figures of 100,000 journeys may differ by this many points through luck.
_LUCK = 0.5


def _advised(tree, trip, goal):
    """The card's chance, and the seconds that the whole command takes."""
    settings = [f"{name}={str(value).lower()}" for name, value in trip.items()]
    words = ["strategy", "hexcrawl", *settings, "--maximize", f"chance({goal})", "--workers", "1"]
    start = children_seconds()
    printed = subprocess.check_output(
        [sys.executable, "-m", "simcore", *words, "--format", "markdown"],
        cwd=tree,
        env=environment(tree),
        text=True,
    )
    figure = re.findall(r"\| (?:as set|advised|with the card) \| ([\d.]+)%", printed)[-1]
    return float(figure), children_seconds() - start


def _best_by_hand(trip, goal):
    """The best of 294 plays that a GM might write: a quick look at all, then a close one at six."""
    day = int(re.match(r"days <= (\d+)", goal)[1]) + 1
    behind = [f"hexes_left > 2 * ({day} - day)", f"hexes_left > 3 * ({day} - day) - 1"]
    faster = [False, True, "day >= 3", "day <= 2", "burden < 2", *behind]
    plays = {"rush": faster, "soldier_on": faster, "scout": [False, True]}
    plays["hunt"] = [False, True, "rations < party"]

    def chances(settings, n):
        found = simcore.sweep("hexcrawl", **trip, **settings, max_days=day, chance=goal, n=n)
        rows = csv.DictReader(io.StringIO(found.text("csv")))
        return [100 * float(row["mean"]) for row in rows if row["metric"] == goal]

    ranked = sorted(
        zip(chances(plays, 400), product(*plays.values()), strict=True), key=lambda p: -p[0]
    )
    return max(chances(dict(zip(plays, play, strict=True)), 30_000)[0] for _, play in ranked[:6])


def strategy():
    """The strategy command, as a whole process"""
    ratios = []
    with both_trees() as (old, new):
        for trip, goal in HEXCRAWLS:
            (before, was), (after, takes) = (_advised(tree, trip, goal) for tree in (old, new))
            rival = max(before, _best_by_hand(trip, goal))
            print(f"{trip}, {goal}: {after}% in {takes:.1f} s, was {before}% in {was:.1f} s")
            show(
                "ahead of the last release and of hand-made plays by",
                after - rival,
                "points",
                at_least=-_LUCK,
            )
            ratios.append(was / takes)
    show(
        "hexcrawl, median speed against the last release",
        statistics.median(ratios),
        "x",
        at_least=2,
    )
    peak = command_megabytes("strategy", *shlex.split(VERY_FAR))
    show("the memory of a Very Far journey with research", peak, "MB", at_most=1_000)
