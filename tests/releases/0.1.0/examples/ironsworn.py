"""Journeys in Ironsworn, by Shawn Tomkin (ironswornrpg.com), used under CC BY 4.0."""

from simcore.engine import Choice, Credit, Derived, Number, Repeat, State, Sum, System

PROGRESS = {"troublesome": 3, "dangerous": 2, "formidable": 1}

TABLES = """
[tables.leg]
dice = "none"
rows = [
  { roll = "miss", result = "Waylaid", effect = "misses += 1; roll price" },
  { roll = "weak hit", result = "Hard going", effect = "weak_hits += 1; advance; supply -= 1" },
  { roll = "strong hit", result = "A waypoint", effect = "strong_hits += 1; advance" },
]

[tables.price]  # our own: the game leaves the price of a miss to the players
dice = "1d6"
rows = [
  { roll = "1-4", result = "A setback" },
  { roll = "5-6", result = "A fight", effect = "fights += 1" },
]
"""


def challenge(trip, score):
    """How many of two d10s the score beats. Ties go to the d10s."""
    return sum(score > trip.roll("1d10", "challenge die") for _ in range(2))


def travel(trip):
    score = (trip.roll("1d6", "action die") + trip["wits"]).clip(max=10)
    trip.add("leg")
    trip.apply("leg", challenge(trip, score))


def advance(trip):
    """mark progress by the journey's rank"""
    trip.set("progress", (trip["progress"] + PROGRESS[trip.settings.rank]).clip(max=10))


def give_up(trip):
    trip.where((trip["leg"] >= trip["max_legs"]) & ~is_ready(trip)).stop("lost")


def is_ready(trip):
    return trip["progress"] >= trip["ready_at"]


def arrive(trip):
    beaten = challenge(trip, trip["progress"])
    trip.add("welcomes", beaten == 2)
    trip.where(beaten == 0).stop("astray")


system = System(
    name="ironsworn",
    credit=Credit("Ironsworn", "Shawn Tomkin (CC BY 4.0)", "https://www.ironswornrpg.com"),
    settings=[
        Number("wits", 2, "added to the action die", high=10, main=True),
        Choice("rank", "dangerous", "sets progress per hit", choices=list(PROGRESS), main=True),
        Number("ready_at", 10, "boxes filled before rolling to arrive", low=1, high=10, main=True),
        Number("max_legs", 100, "a journey this long never arrives", low=1),
    ],
    fields=[
        State("leg"),
        Derived("legs", "legs travelled", formula="leg", is_time=True),
        State("progress", "boxes filled, of ten", floor=0),
        State("supply", "supply left, of 5", start=5, floor=0, metric=True),
        Sum("strong_hits", "legs that beat both dice"),
        Sum("weak_hits", "legs that beat one"),
        Sum("misses", "legs that beat neither"),
        Sum("fights", "fights"),
        Sum("welcomes", "1 if the roll to arrive beat both dice"),
    ],
    tables=TABLES,
    actions={"advance": advance},
    procedure=[Repeat(travel, give_up, until=is_ready, name="leg"), arrive],
    fates={"astray": "missed the roll to arrive", "lost": "were still out after max_legs"},
    headline=["legs", "misses", "supply"],
)
