"""An experiment's results: stored in a folder, and read back."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.errors import InputError, located
from simcore.files import OutputFile, PathLike, checksum, csv_bytes, read_bytes, write_together
from simcore.model.settings import plain
from simcore.results.comparison import Comparison
from simcore.results.exported import house_rules_text
from simcore.results.result import Result, Study, chart_files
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

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def charts(self) -> list[Path]:
        return [self.folder / name for name in self.manifest["charts"]]

    def summary(self) -> "pd.DataFrame":
        """The CSV, with its labels as they were before they were made safe for spreadsheets."""
        import pandas as pd

        converters = dict.fromkeys(self.manifest["text_columns"], from_spreadsheet)
        return pd.read_csv(self.folder / _FIGURES, converters=converters)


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


def results_folder(plan: "Experiment", file: PathLike, force: bool) -> Path:
    """`results/NAME`, unless another experiment of that name has its results there."""
    name = Path(file).stem
    if not name.strip(". "):
        raise InputError(f"{file} has no name to give its results. Rename it, or add --out FOLDER.")
    folder = Path("results") / name
    if (old := _manifest_in(folder)) and not force:
        made_by = old.get("experiment") or [old.get(k) for k in ("question", "command", "system")]
        if made_by not in (_identity(file), [plan.question, plan.command, plan.system]):
            raise InputError(
                f"{folder} holds the results of another experiment of the same name. Rename "
                f"{file}, or add --out FOLDER, or --force."
            )
    return folder


def _identity(file: PathLike) -> str:
    """Which file it is, without telling the results' readers where it is on this computer."""
    path, here = Path(file).resolve(), Path.cwd().resolve()
    if path.is_relative_to(here):
        return path.relative_to(here).as_posix()
    return f"{path.name} ({checksum(bytes(path)):08x})"


def _manifest_in(folder: Path) -> dict[str, Any]:
    return load_results(folder).manifest if (folder / MANIFEST).exists() else {}


def store(plan: "Experiment", file: PathLike, result: Result, folder: Path, force: bool) -> Stored:
    with located(str(file)):
        drawn = [chart_files(result.published(c.chart, c.title), c.file) for c in plan.charts]
    contents = {"summary.md": result.text("markdown", details=True), **result.files()}
    files = {
        _FIGURES: csv_bytes(result.text("csv")),
        **{k: v.encode() for k, v in contents.items()},
    }
    files |= {path.name: data for some in drawn for path, data in some.items()}
    sums = {name: checksum(data) for name, data in files.items()}
    manifest = _manifest(plan, result) | {
        "experiment": _identity(file),
        "charts": [chart.file for chart in plan.charts],
        "files": list(files),
        "checksums": sums,
    }
    old, inputs = _manifest_in(folder), [file, *result.inputs]
    # A stranger's manifest must not name anything outside its folder.
    stale = [name for name in old.get("files", []) if re.fullmatch(r"\w[\w .-]*", name)]
    for name in dict.fromkeys([*stale, *files]):
        known = [some[name] for some in (old.get("checksums", {}), sums) if name in some]
        OutputFile(folder / name, inputs, force, known)
    OutputFile(folder / MANIFEST, inputs, force=True)
    files[MANIFEST] = (json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode()
    write_together(folder, files, stale)
    return load_results(folder)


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
        held = rulebook.default_values | dict(asked.sweep.fixed)
        swept = {name: list(map(plain, values)) for name, values in asked.sweep.swept.items()}
        manifest |= {
            "command_line": result.command,
            "n": asked.options.get("n"),
            "seed": asked.options.get("seed"),
            "exact": bool(asked.options.get("exact")),
            "settings": {name: plain(value) for name, value in held.items()} | swept,
            "from": asked.options.get("from_"),
            "credit": str(rulebook.system.credit),
            "rules": house_rules_text(rulebook, rulebook.tables.values()).splitlines(),
        }
        if isinstance(result, Comparison):
            manifest["variant_rules"] = {
                k: v.splitlines() for k, v in result.variant_rules().items()
            }
    return manifest
