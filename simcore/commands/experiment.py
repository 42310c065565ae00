"""Rebuild a study from its file."""

import inspect
import json
from importlib import import_module
from pathlib import Path
from typing import Any

from simcore.commands.experiment_file import Experiment, beside, read_experiment
from simcore.commands.export import house_rules_text
from simcore.commands.house_rules import several
from simcore.commands.load_results import FIGURES, FORMAT, MANIFEST, Stored, load_results
from simcore.commands.method import Count
from simcore.commands.result import Result, Study, chart_format
from simcore.commands.variants import found_from
from simcore.engine.settings import plain
from simcore.errors import InputError, located, pick
from simcore.files import PathLike, write_folder
from simcore.systems import is_python_file
from simcore.version import __version__

#: Options that write files, which only `experiment` itself may do.
_NOT_OPTIONS = ("system", "source", "settings", "out", "force", "workers")


def experiment(
    file: PathLike,
    *,
    out: PathLike | None = None,
    run_python: bool = False,
    workers: Count | None = None,
) -> Stored:
    """Run an experiment, and store its CSV, charts and manifest in `results/NAME`, or `out`."""
    plan = read_experiment(file)
    folder = Path(out) if out else Path("results") / Path(file).stem
    if is_python_file(plan.system) and not run_python:
        raise InputError(
            f"{file} runs the Python file {plan.system}, which can do anything on this computer. "
            "If you trust it, add --run-python."
        )
    stale = _stored_names(folder)
    with located(str(file)):
        result = _result(plan, file, workers)
        files = {
            chart.file: result.chart(chart.chart, chart.title).rendered(
                chart_format(chart.file), 100
            )
            for chart in plan.charts
        }
    texts = {FIGURES: result.text("csv"), "summary.md": result.text("markdown")}
    if tuned := getattr(result, "house_rules", None):
        texts["tuned.toml"] = tuned
    manifest = _manifest(plan, result) | {"charts": list(files), "files": [*texts, *files]}
    texts[MANIFEST] = json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"
    files |= {name: text.encode() for name, text in texts.items()}
    write_folder(folder, files, stale, [file, *result.inputs])
    return load_results(folder)


def _stored_names(folder: Path) -> list[str]:
    """The files that an earlier run wrote. Any others in the folder are the user's."""
    if (folder / MANIFEST).exists():
        return [MANIFEST, *load_results(folder).manifest.get("files", [])]
    return []


def _result(plan: Experiment, file: PathLike, workers: Count | None) -> Result:
    command = getattr(import_module(f"simcore.commands.{plan.command}"), plan.command)
    accepted = inspect.signature(command).parameters
    known = [name for name in accepted if name not in _NOT_OPTIONS]
    given: dict[str, Any] = dict(plan.model_extra or {})
    given["rules"] = [beside(file, name) for name in several(plan.rules)]
    given["table"] = {name: beside(file, place) for name, place in plan.table.items()}
    if plan.vs:
        given["vs"] = [found_from(Path(file).parent, variant) for variant in several(plan.vs)]
    options = {pick(f"option of {plan.command}", key, known): value for key, value in given.items()}
    for name, value in options.items():
        _check_kind(name, value, accepted[name].default)
    if clash := plan.settings.keys() & accepted.keys() or (
        "settings" not in accepted and plan.settings
    ):
        raise InputError(
            f"{min(clash)} is not a setting. If it is an option, move it above [settings]."
        )
    options |= {"workers": workers} if "workers" in accepted else {}
    system = beside(file, plan.system) if Path(plan.system).suffix else plan.system
    result: Result = command(system, **options, **plan.settings)
    return result


def _check_kind(name: str, value: object, default: object) -> None:
    if isinstance(default, bool) and not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, without quotes.")
    is_one_text = name in (
        "retune",
        "maximize",
        "minimize",
        "worst",
        "typical",
        "name",
        "column",
        "dice",
    )
    is_texts = name in ("metric", "chance", "require", "target")
    if (is_one_text and not isinstance(value, str)) or (
        is_texts and not all(isinstance(item, str) for item in several(value))
    ):
        raise InputError(f"{name} must be text in quotes{', or a list of them' * is_texts}.")


def _manifest(plan: Experiment, result: Result) -> dict[str, Any]:
    columns = result.columns()
    manifest: dict[str, Any] = {
        "format": FORMAT,
        "version": __version__,
        "question": plan.question,
        "command": plan.command,
        "system": plan.system,
        "text_columns": [
            k for k, v in columns.items() if len(v) and all(isinstance(x, str) for x in v)
        ],
    }
    if isinstance(result, Study):
        asked, rulebook = result.request, result.request.rulebook
        held = rulebook.usual | dict(asked.sweep.fixed)
        swept = {name: list(map(plain, values)) for name, values in asked.sweep.swept.items()}
        manifest |= {
            "command_line": result.command,
            "n": asked.options.get("n"),
            "seed": asked.options.get("seed"),
            "exact": bool(asked.options.get("exact")),
            "settings": {name: plain(value) for name, value in held.items()} | swept,
            "credit": str(rulebook.system.credit),
            "rules": house_rules_text(rulebook, rulebook.tables.values()).splitlines(),
        }
        if variant_rules := getattr(result, "variant_rules", None):
            manifest["variant_rules"] = {
                k: text.splitlines() for k, text in variant_rules().items()
            }
    return manifest
