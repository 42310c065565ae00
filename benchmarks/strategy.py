"""Finding a good play, from start to finish."""

import shlex

from benchmarks.timing import command_megabytes, command_seconds, show

VERY_FAR = (
    'journeys skill=13 peril=4 distance=very_far research=3 --minimize "mean(delay + scenes)"'
)
SECONDS = {
    'journeys skill=13 peril=3 --minimize "mean(delay + scenes)"': 5,
    'journeys skill=12 peril=2 research=1 research_skill=14 --maximize "chance(delay <= 0)"': 10,
    'hexcrawl hexes=16 rations=1 --maximize "chance(days <= 6 and peak_burden <= 2)"': 20,
    VERY_FAR: 30,
}


def strategy():
    """The strategy command, as a whole process"""
    for line, most in SECONDS.items():
        taken = command_seconds("strategy", *shlex.split(line), tries=1)
        show(line.partition(" --")[0], taken, "s", at_most=most)
    peak = command_megabytes("strategy", *shlex.split(VERY_FAR))
    show("the memory of that last one", peak, "MB", at_most=1_000)
