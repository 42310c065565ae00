"""The same, with sliders."""

from importlib.util import find_spec
from pathlib import Path

from simcore import workbench
from simcore.commands.house_rules import Rules, Tables, laid_over
from simcore.commands.method import Count, whole_number
from simcore.commands.request import SystemName, request
from simcore.engine.rulebook import built_in
from simcore.errors import InputError
from simcore.systems import BUILT_IN, load_system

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


def app(
    system: SystemName = BUILT_IN[0],
    *,
    port: Count | None = None,
    no_browser: bool = False,
    rules: Rules = None,
    table: Tables = None,
) -> None:
    """Serve the workbench to this computer alone, until Ctrl-C."""
    if find_spec("streamlit") is None:
        raise InputError(
            "the app needs Streamlit. In the project's folder, run make app, or "
            'pip install ".[app]".'
        )
    first = request("app", system, {}, None, None)
    workbench.names[first.rulebook.system.name] = first.system
    workbench.rulebooks[first.rulebook.system.name] = laid_over(first.rulebook, rules, table)
    for name in BUILT_IN:
        workbench.rulebooks.setdefault(name, built_in(load_system(name)))
    options = _STREAMLIT | {"server.headless": str(no_browser).lower()}
    if port is not None:
        options["server.port"] = str(whole_number("port", port, 1, 65_535))
    from streamlit.web.cli import main

    page = Path(workbench.__file__).parent / "page" / "page.py"
    main(["run", str(page), *(f"--{name}={value}" for name, value in options.items())])
