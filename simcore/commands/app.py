"""The same, with sliders."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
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
_STREAMLIT = {
    "server.address": "127.0.0.1",
    "browser.gatherUsageStats": "false",
    "server.showEmailPrompt": "false",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": "5",
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "none",
    "runner.magicEnabled": "false",
    "theme.base": "light",
    "theme.primaryColor": "#0072b2",
}


@command(SYSTEM, PORT, NO_BROWSER, *o.HOUSE)
def app(given: "Given") -> None:
    """Serve the workbench to this computer alone, until Ctrl-C."""
    from simcore import workbench
    from simcore.engine.rulebook import built_in
    from simcore.questions.house_rules import laid_over
    from simcore.questions.method import whole_number
    from simcore.questions.request import request
    from simcore.systems import BUILT_IN, load_system

    if find_spec("streamlit") is None:
        raise InputError(
            "the app needs Streamlit. In the project's folder, run make app, or "
            'pip install ".[app]".'
        )
    first = request("app", given[SYSTEM], {}, None, None)
    workbench.names[first.rulebook.system.name] = first.system
    workbench.rulebooks[first.rulebook.system.name] = laid_over(
        first.rulebook, given[o.RULES], given[o.TABLE]
    )
    for name in BUILT_IN:
        workbench.rulebooks.setdefault(name, built_in(load_system(name)))
    options = _STREAMLIT | {"server.headless": str(given[NO_BROWSER]).lower()}
    if (port := given[PORT]) is not None:
        options["server.port"] = str(whole_number("port", port, 1, 65_535))
    from streamlit.web.cli import main

    page = Path(workbench.__file__).parent / "page" / "page.py"
    main(["run", str(page), *(f"--{name}={value}" for name, value in options.items())])
