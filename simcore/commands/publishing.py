"""The commands that make something to share: a report, a stored study, the page or a site."""

import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands import NAMES
from simcore.commands.declaration import Document, command, declared
from simcore.errors import InputError, located, pick
from simcore.files import OutputFile, PathLike
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.request import Given
    from simcore.results.report import Report
    from simcore.results.stored import Stored

MAX_SCENARIOS = 400
_PAGE = Document["Report"](
    lambda report: report.html, "say where to put the page: --out trip.html."
)


@command(*o.SCENARIO, o.OUT, o.FORCE, o.TITLE, o.METRIC, o.CHANCE, *o.SAMPLING, document=_PAGE)
def report(given: "Given") -> "Report":
    """All of that as one page to share.

    One self-contained HTML page about a trip, or a cheat sheet for a sweep.
    """
    from simcore.results.report import Report

    asked, out, cells = given.request, given[o.OUT], len(given.request.sweep.scenarios)
    if cells > MAX_SCENARIOS:
        raise InputError(f"a report can hold {MAX_SCENARIOS} scenarios, not {cells:,}. Use sweep.")
    if out:
        OutputFile(out, asked.inputs, given[o.FORCE])
        if Path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"a report is a web page, so {out} must end in .html.")
    wanted = given.wanted(100_000 if cells == 1 else 20_000)
    asked = asked.also(metric=given[o.METRIC], chance=given[o.CHANCE], title=given[o.TITLE])
    result = Report(asked.by(wanted.method), wanted)
    if out:
        result.save(out, given[o.FORCE])
    return result


FILE = o.Option[PathLike]("file", "FILE", "An experiment file.", is_argument=True, is_required=True)
FOLDER = o.Option[PathLike | None]("out", "FOLDER", "In place of results/NAME.")
RUN_PYTHON = o.FlagOption("run_python", "", "Let it run a system's Python file.", False)


@command(FILE, FOLDER, o.FORCE, RUN_PYTHON, o.WORKERS)
def experiment(given: "Given") -> "Stored":
    """Rebuild a study from its file.

    Run an experiment, and store its CSV, charts and manifest in `results/NAME`, or `out`.
    """
    from simcore.questions.experiment_file import options_of, read_experiment
    from simcore.results.stored import results_folder, store
    from simcore.systems import is_python_file

    file = given[FILE]
    plan = read_experiment(file)
    if is_python_file(plan.system) and not given[RUN_PYTHON]:
        raise InputError(
            f"{file} runs the Python file {plan.system}, which can do anything on this computer. "
            "If you trust it, add --run-python."
        )
    with located(str(file)):
        studies = [name for name in NAMES if o.FORMAT in declared(name).output]
        plan.command = pick("command", plan.command, studies)
    out, force, study = given[FOLDER], given[o.FORCE], declared(plan.command)
    folder = Path(out) if out else results_folder(plan, file, force)
    if Path.cwd().is_relative_to(folder.resolve()) or folder.is_file():
        raise InputError(f"cannot store results in {folder}. Name a folder of their own.")
    with located(str(file)):
        if plan.settings and o.SETTINGS not in study.options:
            raise InputError(f"{study.name} takes no settings. Move its options above [settings].")
        known = [it.name for it in study.options if not it.is_local and it != o.SETTINGS]
        options = options_of(plan, file, known) | {"workers": given[o.WORKERS], "format": "csv"}
        result = study.ask(options, plan.settings)
    return store(plan, file, result, folder, force)


SYSTEM = replace(
    o.SYSTEM, value="[SYSTEM]", help="The system to open.", default="journeys", is_required=False
)
PORT = o.Option[o.Count | None]("port", "PORT", "The default is 8501, if it is free.")
NO_BROWSER = o.FlagOption("no_browser", "", "Do not open it.", False)


@command(SYSTEM, PORT, NO_BROWSER, *o.HOUSE)
def app(given: "Given") -> None:
    """The same, with sliders.

    Serve the page to this computer alone, until Ctrl-C.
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


SITE_FOLDER = o.Option[PathLike]("out", "DIR", "The folder to write. The default is site.", "site")
ALSO = o.Texts("also", "SYSTEM", "Another system of yours to offer. Repeatable.")
PREVIEW = o.FlagOption("preview", "", "Then show it on this computer, until Ctrl-C.", False)
FIRST = replace(SYSTEM, help="The system that opens first.")


@command(FIRST, SITE_FOLDER, o.FORCE, ALSO, PREVIEW, *o.HOUSE)
def site(given: "Given") -> None:
    """That page as a folder for any static host.

    Write the page with the engine inside it. It needs npm and the network.
    """
    from simcore.web.catalog import catalog_of
    from simcore.web.site import preview, write_site

    catalog = catalog_of([given[SYSTEM], *given[ALSO]], given[o.RULES], given[o.TABLE])
    size = write_site(catalog, given[SITE_FOLDER], given[o.FORCE])
    print(f"The site is {size / 1e6:.0f} MB, and goes on any static host.", file=sys.stderr)
    if given[PREVIEW]:
        preview(given[SITE_FOLDER])
    else:
        print("To look at it first, add --preview.", file=sys.stderr)
