"""Reading users' files within a limit, and writing ours whole or not at all."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path

from simcore.errors import InputError

MAX_FILE_BYTES = 5_000_000

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is too big. The limit is {MAX_FILE_BYTES // 10**6} MB.")
    return data


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a path that is an input or cannot be a file."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if target.exists() and any(Path(i).exists() and target.samefile(i) for i in inputs):
        raise InputError(f"{path} is one of this command's inputs. Write to another file.")


def write_file(path: PathLike, data: str | bytes, inputs: Iterable[PathLike] = ()) -> None:
    """Write atomically, and never over one of `inputs`."""
    check_output(path, inputs)
    content = data.encode() if isinstance(data, str) else data
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(content)  # a device or pipe must not be replaced
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
