"""The page as a folder for any static host, with all that the engine needs to run in a browser."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distribution
from pathlib import Path

from simcore.errors import InputError
from simcore.files import OutputFile, PathLike, checksum, read_bytes, write_together
from simcore.systems import BUILT_IN, EXAMPLES, is_python_file
from simcore.web.catalog import CATALOG_FILE, Catalog, Game, packed
from simcore.web.replies import PAGE, opening

#: These go together, and are tested together.
PYODIDE, PYTHON, PLATFORM = "314.0.8", "3.14", "pyemscripten_2026_0_wasm32"
NUMPY, CALAMINE = "numpy==2.6.0", "python-calamine==0.12.0"
_RUNTIME = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
#: For each archive: the compiled library, which is fetched, and those that run as plain Python,
#: which are copied from this installation. The readers are loaded only for an upload.
_LIBRARIES = {
    "libraries.zip": (NUMPY, "jinja2 markupsafe tomlkit"),
    "readers.zip": (
        CALAMINE,
        "chardet markdown-it-py mdurl beautifulsoup4 soupsieve typing-extensions html5lib six "
        "webencodings",
    ),
}
_UNUSED_FOLDERS = {"tests", "__pycache__", "include", "f2py", ".."}
_UNUSED_ENDINGS = (".pyi", ".pxd", ".a")
#: It has the checksums of our files, so that a later build replaces those and no others.
_MANIFEST = "simcore-site.json"
_MADE = ("simcore.zip", "opening.json", *_LIBRARIES)


def write_site(catalog: Catalog, out: PathLike, force: bool) -> int:
    """Its size in bytes."""
    files = {path.name: path.read_bytes() for path in PAGE.iterdir()}
    if Path(out).exists() and not Path(out).is_dir():
        raise InputError(f"{out} is a file. Name a folder for the site.")
    ours = {}
    with suppress(OSError, ValueError, TypeError):
        ours = dict(json.loads((Path(out) / _MANIFEST).read_bytes()))
    for name in [*files, *_RUNTIME, *_MADE]:
        OutputFile(Path(out) / name, (), force, [ours.get(name, -1)])
    files["simcore.zip"] = _zipped(_our_code(catalog))
    files |= _runtime()
    files["opening.json"] = json.dumps(opening(catalog, "worker")).encode()
    for name, (compiled, plain) in _LIBRARIES.items():
        files[name] = _zipped(_wheel(compiled) | dict(_installed(plain.split())))
    files[_MANIFEST] = json.dumps({name: checksum(data) for name, data in files.items()}).encode()
    write_together(Path(out), files, ())
    return sum(map(len, files.values()))


class _Files(SimpleHTTPRequestHandler):
    #: Windows can have other types on record, and a browser then refuses to run the page.
    extensions_map = {  # noqa: RUF012 (the base class declares it)
        ".html": "text/html",
        ".css": "text/css",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def log_message(self, format: str, *args: object) -> None:
        """Nobody needs a line for each file."""


def static_host(folder: PathLike) -> ThreadingHTTPServer:
    """A server of the folder's files for this computer alone, on any free port."""
    return ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=str(folder)))


def preview(folder: PathLike) -> None:
    with static_host(folder) as host, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{host.server_port}/"
        print(f"It is at {address} until you press Ctrl-C.", file=sys.stderr)
        host.serve_forever()


def _our_code(catalog: Catalog) -> dict[str, bytes]:
    package = PAGE.parents[1]
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in package.rglob("*")
        if path.is_file() and path.parent != PAGE and "__pycache__" not in path.parts
    }
    games = {}
    for place, (name, game) in enumerate(catalog.items()):
        game_files = {f"own/{place}/{file}": data for file, data in _own_files(game).items()}
        files |= game_files
        # A reader has neither the owner's folders nor their file, and is given its text to save.
        is_own_text = game.is_whole and game.named not in EXAMPLES
        named = "" if is_own_text else Path(game.named).name
        games[name] = replace(game, named=named, system=next(iter(game_files), None))
    return files | {CATALOG_FILE: packed(games).encode()}


def _own_files(game: Game) -> dict[str, bytes]:
    """A system in Python, and the file of its tables."""
    if game.is_whole or game.named in BUILT_IN:
        return {}
    if not is_python_file(game.named):
        raise InputError(f"a site needs the file that defines {game.name}. Give its path.")
    code, tables = Path(game.named).resolve(), game.written.system.tables
    paths = [code, tables.resolve()] if isinstance(tables, Path) else [code]
    if not paths[-1].is_relative_to(code.parent):
        raise InputError(f"for a site, put {tables} in the same folder as {game.named}.")
    return {path.relative_to(code.parent).as_posix(): read_bytes(path) for path in paths}


def _runtime() -> dict[str, bytes]:
    if not (npm := shutil.which("npm")):
        raise InputError(
            "a site needs npm, to fetch Pyodide. Install Node.js, which has it. "
            "simcore app needs neither."
        )
    with tarfile.open(fileobj=_fetched("Pyodide", [npm, "pack", f"pyodide@{PYODIDE}"])) as archive:
        members = {name: archive.extractfile(f"package/{name}") for name in _RUNTIME}
        return {name: member.read() for name, member in members.items() if member}


def _wheel(library: str) -> dict[str, bytes]:
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    target = [f"--platform={PLATFORM}", f"--python-version={PYTHON}"]
    with zipfile.ZipFile(_fetched(library, [*pip, *target, library])) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if _is_used(name)}


def _installed(libraries: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for library in libraries:
        for file in distribution(library).files or ():
            if _is_used(file.as_posix()) and file.suffix not in (".so", ".pyd"):
                yield file.as_posix(), file.read_binary()


def _is_used(name: str) -> bool:
    return not (name.endswith((*_UNUSED_ENDINGS, "/")) or _UNUSED_FOLDERS & set(name.split("/")))


def _fetched(what: str, command: Sequence[str]) -> io.BytesIO:
    """The one file that the command downloads."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            said = "\n".join(done.stderr.strip().splitlines()[:4])
            raise InputError(f"could not fetch {what}, which a site needs. Are you online?\n{said}")
        return io.BytesIO(next(Path(folder).iterdir()).read_bytes())


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """The same bytes each time."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED)
    return data.getvalue()
