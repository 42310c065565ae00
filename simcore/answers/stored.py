"""An experiment's results: stored in a folder, and read back."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.answers.comparison import Comparison
from simcore.answers.exported import house_rules_text
from simcore.answers.result import Result, Study, chart_format, picture
from simcore.engine.settings import plain
from simcore.errors import InputError, located
from simcore.files import PathLike, read_bytes, write_folder
from simcore.tables.escaping import from_spreadsheet
from simcore.version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from simcore.questions.experiment_file import Experiment

_FORMAT = 1
MANIFEST, _FIGURES = "manifest.json", "results.csv"


@dataclass(frozen=True)
class Stored:
    folder: Path
    #: The command, settings, seed, version and rules that made the results.
    manifest: dict[str, Any] = field(repr=False)

    @property
    def charts(self) -> list[Path]:
        return [self.folder / name for name in self.manifest["charts"]]

    def summary(self) -> "pd.DataFrame":
        """The CSV, with its labels as they were before they were made safe for spreadsheets."""
        import pandas as pd

        texts = dict.fromkeys(self.manifest["text_columns"], from_spreadsheet)
        return pd.read_csv(self.folder / _FIGURES, converters=texts)


def load_results(folder: PathLike) -> Stored:
    """What `experiment` wrote, such as `load_results("results/peril-ladder")`."""
    path = Path(folder) / MANIFEST
    data = read_bytes(path)
    try:
        manifest = json.loads(data)
        version, _ = int(manifest["format"]), [*manifest["charts"], *manifest["text_columns"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not the manifest of an experiment's results.") from None
    if version > _FORMAT:
        raise InputError(f"{path} is in format {version}. Install a newer simcore to read it.")
    return Stored(Path(folder), manifest)


def store(plan: "Experiment", file: PathLike, result: Result, folder: Path) -> Stored:
    with located(str(file)):
        files = {
            c.file: picture(result.chart(c.chart, c.title), chart_format(c.file), 100)
            for c in plan.charts
        }
    texts = {_FIGURES: result.text("csv"), "summary.md": result.text("markdown"), **result.files()}
    manifest = _manifest(plan, result) | {"charts": list(files), "files": [*texts, *files]}
    texts[MANIFEST] = json.dumps(manifest, indent=1, ensure_ascii=False) + "\n"
    files |= {name: text.encode() for name, text in texts.items()}
    write_folder(folder, files, _stored_names(folder), [file, *result.inputs])
    return load_results(folder)


def _stored_names(folder: Path) -> list[str]:
    """The files that an earlier run wrote. Any others in the folder are the user's."""
    if (folder / MANIFEST).exists():
        return [MANIFEST, *load_results(folder).manifest.get("files", [])]
    return []


def _manifest(plan: "Experiment", result: Result) -> dict[str, Any]:
    columns = result.columns()
    manifest: dict[str, Any] = {
        "format": _FORMAT,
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
        if isinstance(result, Comparison):
            manifest["variant_rules"] = {
                k: v.splitlines() for k, v in result.variant_rules().items()
            }
    return manifest
