"""Reading users' files within a limit, and writing ours whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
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


def write_folder(
    folder: PathLike, files: Mapping[str, bytes], stale: Iterable[str], inputs: Sequence[PathLike]
) -> None:
    """Swap in a whole new folder, with `files` in place of the `stale` ones and the rest kept."""
    target, ours = Path(folder).resolve(), set(stale)
    if Path.cwd().is_relative_to(target) or (target.exists() and not target.is_dir()):
        raise InputError(f"cannot store results in {folder}. Name a folder of their own.")
    for name in ours | files.keys():
        check_output(target / name, inputs)
        if name not in ours and (target / name).exists():
            raise InputError(
                f"{Path(folder) / name} is in the way. Move it, or use another folder."
            )
    draft, old = (target.with_name(f".{uuid.uuid4().hex}.{end}") for end in ("part", "old"))
    try:
        if target.exists():
            shutil.copytree(target, draft, True, lambda at, _: ours if Path(at) == target else ())
        draft.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if target.exists():
            target.rename(old)
        draft.rename(target)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}.") from None
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
