"""Every command and function on small and large inputs, to find the slowest corner."""

import shlex
import tempfile
from pathlib import Path

import simcore
from benchmarks.timing import command_seconds, seconds, show

COMMANDS = """
run journeys -n 100
run journeys -n 1e8
run journeys peril=1 -n 1e6
run journeys peril=10 distance=very_far -n 1e6
run journeys skill=9 peril=5 distance=very_far leg_count=live
run journeys party=12 move_faster=true research=3 researchers=3
run journeys --table mishaps=d100.csv
run journeys --exact
run journeys --plot days.png
run hexcrawl party=1
run hexcrawl party=12 drain=loser
run hexcrawl hexes=200 hunt=true max_days=300
sweep journeys skill=10..18 peril=1..8 distance=nearby,far,very_far
sweep journeys skill=9..18 peril=1..10 base_time=1..50 -n 1000 --format csv
sweep hexcrawl rush=no,yes soldier_on=no,yes scout=no,yes hunt=no,yes
sweep hexcrawl hexes=1..25 party=1..10 rations=1..20 -n 100
run journeys peril=1/2/3/4/5/6/7/8 planned_days=3 research=2
run hexcrawl route=40:road/60:terrible+desert/50:familiar water=4 hunt=true max_days=300
run journeys --readings
run cards leagues=100 --exact
run hex_flower season=365 -n 1e6
compare journeys peril=1..8 --vs research=1
tune journeys --retune events --retune mishaps --target mean(days)=4 --target mean(mishaps)=1
export journeys --out book.xlsx
run journeys --rules book.xlsx
odds 100d100
tell journeys --worst days
describe hexcrawl
odds d100.csv
export hexcrawl
cascades journeys skill=10 peril=5
cascades hexcrawl
report journeys peril=1..6
report hexcrawl
sensitivity journeys --table mishaps=d100.csv
tune journeys --table mishaps=d100.csv --retune mishaps --target mean(days)=4.5
"""


def wide():
    """Other inputs: whole processes, then Python calls on a run of 100,000"""
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            f"{n},Row {n},delay += {n % 3}; hazards += {n % 2},{-(n % 4)}\n" for n in range(1, 101)
        )
        Path(folder, "d100.csv").write_text("d100,result,effect,worth\n" + "".join(rows))
        for line in COMMANDS.strip().splitlines():
            show(line[:66], command_seconds(*shlex.split(line), tries=1, folder=folder), "s")
    trip = simcore.run("journeys", peril=4)
    for name, call in {
        "summary()": trip.summary,
        "chance(...)": lambda: simcore.run("journeys", peril=4).chance("days <= 7"),
        "journeys()": trip.journeys,
        "rows()": trip.rows,
        "steps(...)": lambda: trip.steps("peril"),
        "its display in a notebook": trip._repr_html_,
    }.items():
        show(name, seconds(call, 2), "s")
