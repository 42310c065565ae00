"""An experiment's stored results, read back."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.errors import InputError
from simcore.files import PathLike, read_bytes
from simcore.tables.escaping import from_spreadsheet

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
MANIFEST, FIGURES = "manifest.json", "results.csv"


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
        return pd.read_csv(self.folder / FIGURES, converters=texts)


def load_results(folder: PathLike) -> Stored:
    """What `experiment` wrote, such as `load_results("results/peril-ladder")`."""
    path = Path(folder) / MANIFEST
    data = read_bytes(path)
    try:
        manifest = json.loads(data)
        version, _ = int(manifest["format"]), [*manifest["charts"], *manifest["text_columns"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not the manifest of an experiment's results.") from None
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}. Install a newer simcore to read it.")
    return Stored(Path(folder), manifest)
