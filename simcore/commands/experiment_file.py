"""An experiment file: a command, and all that it needs to give the same result again."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from simcore.errors import InputError, canonical, located, unknown
from simcore.files import PathLike, read_bytes
from simcore.tables.decoding import decode
from simcore.tables.house import load_toml

Command = Literal[
    "run",
    "sweep",
    "tell",
    "describe",
    "cascades",
    "odds",
    "compare",
    "sensitivity",
    "tune",
    "advise",
]


class ChartFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str = Field(pattern=r"^\w[\w .-]{0,80}\.(png|svg|pdf)$")
    chart: str | None = None
    title: str | None = None


class Experiment(BaseModel):
    """Any other key is an option of the command."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    format: int = 1
    question: str = ""
    command: Command
    system: str
    settings: dict[str, Any] = {}
    charts: list[ChartFile] = Field([], max_length=30)
    rules: str | list[str] = []
    table: dict[str, str] = {}
    vs: str | list[str] = []


def read_experiment(path: PathLike) -> Experiment:
    text = decode(read_bytes(path), str(path))
    with located(str(path)):
        document = {canonical(key): value for key, value in load_toml(text).items()}
        if isinstance(document.get("command"), str):
            document["command"] = canonical(str(document["command"]))
        try:
            return Experiment.model_validate(document)
        except ValidationError as error:
            raise InputError(_explained(error.errors()[0])) from None


def _explained(problem: Any) -> str:
    place = " ".join(
        str(part + 1 if isinstance(part, int) else part) for part in problem["loc"][:3]
    )
    if problem["type"] == "extra_forbidden":
        return unknown("key", str(problem["loc"][-1]), ChartFile.model_fields)
    if problem["type"] == "string_pattern_mismatch":
        return f"{place}: use a plain name that ends in .png, .svg or .pdf."
    return f"{place}: {problem['msg'].lower()}."


def beside(path: PathLike, name: str) -> str:
    """A file that an experiment names is found from the experiment's own folder."""
    return (Path(path).parent / name).as_posix()
