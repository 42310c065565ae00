"""What happens on this trip?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.readings import ByReading
    from simcore.results.trip import Trip


@command(*o.SCENARIO, *o.FIGURES, o.EXACT, o.READINGS, *o.SAMPLING, output=o.CHARTED)
def run(given: "Given") -> "Trip | ByReading":
    """Play one scenario many times, or solve it exactly."""
    from simcore.results.readings import ByReading
    from simcore.results.trip import Trip

    asked = given.request.alone(given.request.scenario)
    return (ByReading if given[o.READINGS] else Trip)(asked, given.wanted(100_000))
