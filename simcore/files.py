"""Reading users' files within a limit, and writing files without losing anyone's work.

A file is written whole or not at all. It replaces another only if that one's bytes are those of
something that simcore wrote, as shown by its folder's manifest or by a record in the
user's cache.
"""

import hashlib
import os
import shutil
import uuid
import zlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from simcore.errors import InputError

MAX_FILE_BYTES = 5_000_000
#: The record holds at least this many of the latest files written, and at most twice as many.
_REMEMBERED = 2_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "cp1250", "cp1251", "cp932"]
_WIDE_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be"]

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    check_length(data, path)
    return data


def check_length(data: bytes, name: PathLike) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is too big. The limit is {MAX_FILE_BYTES // 10**6} MB.")


def decode(data: bytes, source: str) -> str:
    """The text in a file's bytes, with every line ending in a plain newline."""
    import chardet

    # UTF-16 has a NUL in every digit and line end. A stray one or two must not pass for that.
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff")) or data.count(0) > data.count(b"\n")
    encodings = _ENCODINGS + _WIDE_ENCODINGS * is_wide
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=encodings)
    if not found["encoding"] and found["mime_type"] != "application/octet-stream":
        raise InputError(f"{source} holds {found['mime_type']}, not text. Save it as UTF-8 text.")
    text = data.decode(found["encoding"] or "utf-8", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def checksum(data: bytes) -> int:
    """For a manifest. It is the same whichever way lines end, since Git changes that."""
    return zlib.crc32(data.replace(b"\r\n", b"\n"))


def csv_bytes(text: str) -> bytes:
    """With the mark that makes Excel read UTF-8, if there is anything for it to misread."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


@dataclass(frozen=True)
class OutputFile:
    """A file to write. Making one refuses, before any work is done, a path that may not be used.

    With `force` it replaces any file but a read-only one or one of `inputs`.
    """

    path: PathLike
    inputs: Iterable[PathLike] = ()
    force: bool = False
    #: What the folder's manifest says that simcore wrote there.
    checksums: Collection[int] = ()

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
        return checksum(old) in self.checksums or _digest(old) in _recorded()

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
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}.") from None
        _record([data])


def rules_file(path: PathLike, inputs: Iterable[PathLike], force: bool) -> OutputFile:
    """Where a command is to write the house rules that it works out."""
    if Path(path).suffix.lower() != ".toml":
        raise InputError(f"this writes a house-rule file, so {path} must end in .toml.")
    return OutputFile(path, inputs, force)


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
    _record(files.values())


def _beside(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}.part")


def _write_draft(draft: Path, target: Path, data: bytes) -> None:
    """It has the mode of the file that it is to replace before it has anything to hide."""
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.touch()
    if target.exists():
        shutil.copymode(target, draft)
    draft.write_bytes(data)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:32].encode()


def _record_path() -> Path:
    from platformdirs import user_cache_dir

    folder = os.environ.get("SIMCORE_CACHE") or user_cache_dir("simcore", appauthor=False)
    return Path(folder) / "written.txt"


def _recorded() -> list[bytes]:
    try:
        return _record_path().read_bytes().split()
    except OSError:
        return []


def _record(contents: Iterable[bytes]) -> None:
    """A record that cannot be written only means that the next command asks for --force."""
    with suppress(OSError):
        path = _record_path()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as record:  # appending lets several commands write at once
            record.write(b"".join(_digest(data) + b"\n" for data in contents))
        if len(digests := _recorded()) > 2 * _REMEMBERED:
            path.write_bytes(b"\n".join(digests[-_REMEMBERED:]) + b"\n")
