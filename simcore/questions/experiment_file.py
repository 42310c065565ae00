"""An experiment file: a command, and all that it needs to give the same result again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from simcore.errors import InputError, canonical, located, pick, unknown
from simcore.files import PathLike, decode, read_bytes
from simcore.questions.options import check_once, several
from simcore.questions.variants import found_from
from simcore.tables.house import load_toml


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
    command: str
    system: str
    settings: dict[str, Any] = {}
    charts: list[ChartFile] = Field([], max_length=30)
    rules: str | list[str] = []
    table: dict[str, str] = {}
    vs: str | list[str] = []


def read_experiment(path: PathLike) -> Experiment:
    text = decode(read_bytes(path), str(path))
    with located(str(path)):
        document = load_toml(text)
        check_once(map(canonical, document))
        try:
            plan = Experiment.model_validate({canonical(k): v for k, v in document.items()})
        except ValidationError as error:
            raise InputError(_explained(error.errors()[0])) from None
        check_once(chart.file.lower() for chart in plan.charts)
        return plan


def _explained(problem: ErrorDetails) -> str:
    place = " ".join(
        str(part + 1 if isinstance(part, int) else part) for part in problem["loc"][:3]
    )
    if problem["type"] == "extra_forbidden":
        return unknown("key", str(problem["loc"][-1]), ChartFile.model_fields)
    if problem["type"] == "string_pattern_mismatch":
        return f"{place}: use a plain name that ends in .png, .svg or .pdf."
    return f"{place}: {problem['msg'].lower()}."


def options_of(plan: Experiment, file: PathLike, known: Sequence[str]) -> dict[str, object]:
    """The command's options, with each file that they name found from the experiment's folder."""
    given: dict[str, object] = dict(plan.model_extra or {})
    given["rules"] = [_found(file, name) for name in several(plan.rules)]
    given["table"] = {name: _found(file, place) for name, place in plan.table.items()}
    if plan.vs:
        given["vs"] = [found_from(Path(file).parent, variant) for variant in several(plan.vs)]
    names = {name.rstrip("_"): name for name in known[1:]}
    options = {
        names[pick(f"option of {plan.command}", k.rstrip("_"), names)]: v for k, v in given.items()
    }
    return options | {
        known[0]: _found(file, plan.system) if Path(plan.system).suffix else plan.system
    }


def _found(file: PathLike, name: str) -> str:
    return (Path(file).parent / name).as_posix()
