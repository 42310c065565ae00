"""Rebuild a study from its file."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands import NAMES
from simcore.commands.declaration import command, declared
from simcore.errors import InputError, located, pick
from simcore.files import PathLike
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.answers.stored import Stored
    from simcore.questions.given import Given

FILE = o.Option[PathLike]("file", "FILE", "An experiment file.", is_argument=True, is_required=True)
OUT = o.Option[PathLike | None]("out", "FOLDER", "In place of results/NAME.")
RUN_PYTHON = o.Flag("run_python", "", "Let it run a system's Python file.", False)


@command(FILE, OUT, RUN_PYTHON, o.WORKERS)
def experiment(given: "Given") -> "Stored":
    """Run an experiment, and store its CSV, charts and manifest in `results/NAME`, or `out`."""
    from simcore.answers.stored import store
    from simcore.questions.experiment_file import options_of, read_experiment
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
        study = declared(plan.command)
        known = [
            option.name for option in study.options if not option.is_local and option != o.SETTINGS
        ]
        for name in plan.settings:
            if name in known or o.SETTINGS not in study.options:
                raise InputError(
                    f"{name} is not a setting. If it is an option, move it above [settings]."
                )
        options = options_of(plan, file, known) | {"workers": given[o.WORKERS]}
        result = study.ask(options, plan.settings)
    return store(plan, file, result, Path(given[OUT] or Path("results") / Path(file).stem))
