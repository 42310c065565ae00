"""The old names of what is now in `files`, until its callers have moved."""

from collections.abc import Iterable

from simcore.files import OutputFile, PathLike, checksum, csv_bytes, rules_file, write_together

__all__ = ["KnownFile", "ResultFile", "RulesFile", "checksum", "csv_bytes", "write_together"]

KnownFile = ResultFile = OutputFile


def RulesFile(path: PathLike, inputs: Iterable[PathLike], force: bool, _: str = "") -> OutputFile:
    return rules_file(path, inputs, force)
