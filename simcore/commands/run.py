"""What happens on this trip?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.answers.trip import Trip
    from simcore.questions.given import Given


@command(*o.SCENARIO, *o.FIGURES, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def run(given: "Given") -> "Trip":
    """Play one scenario many times, or solve it exactly."""
    from simcore.answers.trip import Trip

    return Trip(given.request.alone(given.request.scenario), given.wanted(100_000))
