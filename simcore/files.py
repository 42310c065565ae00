"""Reading users' files, within a limit."""

import os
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
    check_length(data, path)
    return data


def check_length(data: bytes, name: PathLike) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name} is too big. The limit is {MAX_FILE_BYTES // 10**6} MB.")
