"""How should we play? The advised card for the visitor's deadline, ready to adopt."""

from simcore.model.settings import written
from simcore.render.rounding import rounded
from simcore.results.strategy import Strategy
from simcore.tables import writers
from simcore.web.form import in_labels
from simcore.web.html import rendered
from simcore.web.trip import SetTrip, method


def advised_play(trip: SetTrip) -> str:
    request = trip.request("strategy").also(maximize=f"chance({trip.condition})")
    play = Strategy(request, trip.in_time, True, method())
    choices = {name: written(policy) for name, policy in play.policies.items()}
    return rendered(
        "strategy",
        verdict=play.verdict(),
        lines=[
            (line, rounded(worth, True, "+"))
            for line, worth in zip(play.lines, play.worths if play.lines else (), strict=True)
        ],
        otherwise=play.otherwise,
        rules=writers.house_rules_text(trip.rulebook.system.name, [], {"choices": choices}),
        small_print=in_labels(trip.rulebook, play.small_print()),
    )
