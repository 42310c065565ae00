"""The commands that serve the page, and that write it as a static site."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.files import PathLike
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given

SYSTEM = replace(
    o.SYSTEM, value="[SYSTEM]", help="The system to open.", default="journeys", is_required=False
)
PORT = o.Option[o.Count | None]("port", "PORT", "The default is 8501, if it is free.")
NO_BROWSER = o.FlagOption("no_browser", "", "Do not open it.", False)


@command(SYSTEM, PORT, NO_BROWSER, *o.HOUSE)
def app(given: "Given") -> None:
    """The same, with sliders.

    Serve the workbench to this computer alone, until Ctrl-C.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError(
            "the app needs Starlette and Uvicorn. In the project's folder, run make app, or "
            'pip install ".[app]".'
        )
    from simcore.questions.wanted import whole_number
    from simcore.web.catalog import catalog_of
    from simcore.web.server import serve

    port = None if (asked := given[PORT]) is None else whole_number("port", asked, 1, 65_535)
    serve(catalog_of([given[SYSTEM]], given[o.RULES], given[o.TABLE]), port, not given[NO_BROWSER])


OUT = o.Option[PathLike]("out", "DIR", "The folder to write. The default is site.", "site")
ALSO = o.Texts("also", "SYSTEM", "Another system of yours to offer. Repeatable.")
PREVIEW = o.FlagOption("preview", "", "Then show it on this computer, until Ctrl-C.", False)
FIRST = replace(SYSTEM, help="The system that opens first.")


@command(FIRST, OUT, o.FORCE, ALSO, PREVIEW, *o.HOUSE)
def site(given: "Given") -> None:
    """That page as a folder for any static host.

    Write the workbench with the engine inside it. It needs npm and the network.
    """
    from simcore.web.catalog import catalog_of
    from simcore.web.site import preview, write_site

    catalog = catalog_of([given[SYSTEM], *given[ALSO]], given[o.RULES], given[o.TABLE])
    size = write_site(catalog, given[OUT], given[o.FORCE])
    print(f"The site is {size / 1e6:.0f} MB, and goes on any static host.", file=sys.stderr)
    if given[PREVIEW]:
        preview(given[OUT])
    else:
        print("To look at it first, add --preview.", file=sys.stderr)
