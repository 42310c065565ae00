"""That page as a folder for any static host."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

from simcore.commands.app import SYSTEM
from simcore.commands.declaration import command
from simcore.files import PathLike
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given

OUT = o.Option[PathLike]("out", "DIR", "The folder to write. The default is site.", "site")
ALSO = o.Texts("also", "SYSTEM", "Another system of yours to offer. Repeatable.")


@command(replace(SYSTEM, help="The system that opens first."), OUT, o.FORCE, ALSO, *o.HOUSE)
def site(given: "Given") -> None:
    """Write the workbench with the engine inside it. It needs npm and the network."""
    from simcore.web.catalog import shelf_of
    from simcore.web.site import write_site

    shelf = shelf_of([given[SYSTEM], *given[ALSO]], given[o.RULES], given[o.TABLE])
    size = write_site(shelf, given[OUT], given[o.FORCE])
    print(
        f"The site is {size / 1e6:.0f} MB, and goes on any static host.\n"
        f"To look at it first: python -m http.server --bind 127.0.0.1 --directory {given[OUT]}",
        file=sys.stderr,
    )
