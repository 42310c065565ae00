"""What can I set and measure? Which tables are in force?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.description import Description


@command(*o.SCENARIO, output=o.PRINTED)
def describe(given: "Given") -> "Description":
    """List a system's settings, metrics and tables, and what effects can name."""
    from simcore.results.description import Description

    return Description(given.request)
