"""How often does bad luck feed itself, and along which paths?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.cascades import Cascades


@command(*o.SCENARIO, *o.SAMPLING, output=o.CHARTED)
def cascades(given: "Given") -> "Cascades":
    """Measure how setbacks bring on more, against the same dice with that loop cut."""
    from simcore.results.cascades import Cascades

    return Cascades(given.request, given.method(100_000))
