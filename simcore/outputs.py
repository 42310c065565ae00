"""Writing files: whole or not at all, and never over a user's work."""

import os
import re
import shutil
import uuid
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from simcore.errors import InputError
from simcore.files import PathLike


def checksum(data: bytes) -> int:
    """The same whichever way lines end, since Git changes that."""
    return zlib.crc32(data.replace(b"\r\n", b"\n"))


def csv_bytes(text: str) -> bytes:
    """With the mark that makes Excel read UTF-8, if there is anything for it to misread."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


@dataclass(frozen=True)
class Output:
    """A file to write. Making one refuses, before any work is done, a path that may not be used.

    It replaces only a file that `_is_ours`, or with `force` any other but an input.
    """

    path: PathLike
    inputs: Iterable[PathLike] = ()
    force: bool = False

    def __post_init__(self) -> None:
        self._check()

    def _check(self) -> None:
        target = Path(self.path)
        try:
            if target.is_dir():
                raise InputError(f"{self.path} is a folder. Name a file to write.")
            if not target.is_file():
                return
            if any(Path(i).exists() and target.samefile(i) for i in self.inputs):
                raise InputError(
                    f"{self.path} is one of this command's inputs. Write to another file."
                )
            if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
                raise InputError(f"{self.path} is read-only. Write to another file.")
            if not self.force and (old := target.read_bytes()) and not self._is_ours(old):
                raise InputError(
                    f"{self.path} may hold your own work. Choose another name, or add --force."
                )
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}.") from None

    def _is_ours(self, old: bytes) -> bool:
        return False

    def _finish(self, draft: Path, data: bytes) -> None:
        """Anything more to do before the draft takes the file's place."""

    def write(self, data: bytes) -> None:
        self._check()
        try:
            if Path(self.path).exists() and not Path(self.path).is_file():
                Path(self.path).write_bytes(data)  # a device or pipe must not be replaced
                return
            target = Path(self.path).resolve()
            draft = _beside(target)
            try:
                _write_draft(draft, target, data)
                self._finish(draft, data)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}.") from None


class ResultFile(Output):
    """Figures, a chart or a page. It may replace another such file.

    Some figures look just like a table, and no format has room for a mark. So the checksum goes
    in the fraction of a second of the file's time, which any edit resets. A copy loses that, and
    is known only if it is of a kind that holds no table.
    """

    _NO_TABLE = re.compile(
        rb"(?![^\n]*result)[^\n]*(metric,(mean,low|base,value|value\r?\n)|,meets,|item,figure,)"
        rb'|\[\r?\n  \{[^\n]*"(metric|meets|figure)": '
        rb"|(?s:(\x89PNG|%PDF|<\?xml).*matplotlib\.org|<!doctype html>.*To make this page again)"
    )

    def _is_ours(self, old: bytes) -> bool:
        is_stamped = Path(self.path).stat().st_mtime_ns % 10**9 == self._stamp(old)
        return is_stamped or bool(self._NO_TABLE.match(old))

    def _finish(self, draft: Path, data: bytes) -> None:
        now = draft.stat().st_mtime_ns
        with suppress(OSError):  # not every file system lets a time be set
            os.utime(draft, ns=(now, now - now % 10**9 + self._stamp(data)))

    @staticmethod
    def _stamp(data: bytes) -> int:
        return (1 + checksum(data) % 999_999) * 1_000


@dataclass(frozen=True)
class RulesFile(Output):
    """House rules that a command works out. Their first line shows if anyone has edited them."""

    maker: str = "tune"

    def __post_init__(self) -> None:
        if Path(self.path).suffix.lower() != ".toml":
            raise InputError(
                f"{self.maker} writes a house-rule file, so {self.path} must end in .toml."
            )
        super().__post_init__()

    def _sealed(self, text: bytes) -> bytes:
        seal = f"# {self.maker} may replace this file until you edit it ({checksum(text):08x}).\n"
        return seal.encode() + text

    def _is_ours(self, old: bytes) -> bool:
        return checksum(old) == checksum(self._sealed(old.partition(b"\n")[2]))

    def write(self, data: bytes) -> None:
        super().write(self._sealed(data))


@dataclass(frozen=True)
class KnownFile(Output):
    """It may replace a file with one of these checksums."""

    checksums: Collection[int] = ()

    def _is_ours(self, old: bytes) -> bool:
        return checksum(old) in self.checksums


def write_together(folder: Path, files: Mapping[str, bytes], stale: Iterable[str]) -> None:
    """Write all the files and remove the stale ones, or do nothing. No other file is touched."""
    names = dict.fromkeys([*stale, *files])
    drafts, kept = ({name: _beside(folder / name) for name in names} for _ in range(2))
    moved: list[str] = []
    try:
        for name, data in files.items():
            _write_draft(drafts[name], folder / name, data)
        for name in names:
            moved.append(name)
            if (folder / name).exists():
                (folder / name).rename(kept[name])
            if name in files:
                drafts[name].rename(folder / name)
        moved.clear()
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}.") from None
    finally:
        for name in moved:
            if kept[name].exists():
                kept[name].replace(folder / name)
            elif name in files and not drafts[name].exists():
                (folder / name).unlink()
        for leftover in filter(Path.exists, [*drafts.values(), *kept.values()]):
            leftover.unlink()


def _beside(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}.part")


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    """It has the mode of the file that it is to replace before it has anything to hide."""
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.touch()
    if target.exists():
        shutil.copymode(target, draft)
    draft.write_bytes(data)
