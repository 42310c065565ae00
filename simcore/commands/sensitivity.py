"""Which setting or row matters most?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.sensitivity import Sensitivity


@command(*o.SCENARIO, *o.FIGURES, *o.SAMPLING, output=o.CHARTED)
def sensitivity(given: "Given") -> "Sensitivity":
    """Rank one step in each numeric setting, and the removal of each table row's effect."""
    from simcore.questions.wanted import unique
    from simcore.results.sensitivity import Sensitivity

    about = given.wanted(30_000)
    measures = unique([*about.metrics, *about.chances, *about.precise]) or about.shown[:1]
    if len(measures) > 1:
        raise InputError("sensitivity ranks by one figure. Give one --metric or one --chance.")
    return Sensitivity(given.request.also(metric=measures[0].name), measures[0], about.method)
