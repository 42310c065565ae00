"""The same, with sliders."""

from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given

SYSTEM = replace(
    o.SYSTEM, value="[SYSTEM]", help="The system to open.", default="journeys", is_required=False
)
PORT = o.Option[o.Count | None]("port", "PORT", "The default is 8501, if it is free.")
NO_BROWSER = o.Flag("no_browser", "", "Do not open it.", False)


@command(SYSTEM, PORT, NO_BROWSER, *o.HOUSE)
def app(given: "Given") -> None:
    """Serve the workbench to this computer alone, until Ctrl-C."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError(
            "the app needs Starlette and Uvicorn. In the project's folder, run make app, or "
            'pip install ".[app]".'
        )
    from simcore.questions.method import whole_number
    from simcore.web.catalog import shelf_of
    from simcore.web.server import serve

    port = None if (asked := given[PORT]) is None else whole_number("port", asked, 1, 65_535)
    serve(shelf_of([given[SYSTEM]], given[o.RULES], given[o.TABLE]), port, not given[NO_BROWSER])
