"""The commands whose results are for others to read and to reproduce."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands import NAMES
from simcore.commands.declaration import Document, command, declared
from simcore.errors import InputError, located, pick
from simcore.files import OutputFile, PathLike
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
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
