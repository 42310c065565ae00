"""What a user asked for, checked, and able to say itself again as a command line."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from simcore.analysis.answers import Method
from simcore.commands.house_rules import Rules, Tables, laid_over, several, table_files
from simcore.engine.measure import Measure, chance, quantity
from simcore.engine.rulebook import ARRIVED, Rulebook, built_in
from simcore.engine.runner import Sampling
from simcore.engine.sampling import MAX_JOURNEYS
from simcore.engine.scenario import Scenario, Sweep, spelled, sweep_of
from simcore.engine.settings import Number, written
from simcore.engine.system import System
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.files import PathLike
from simcore.systems import is_python_file, load_system
from simcore.tables.house import HouseRules
from simcore.version import __version__
from simcore.views.blocks import when

SystemName: TypeAlias = System | PathLike
Count: TypeAlias = int | float | str
Texts: TypeAlias = str | Iterable[str] | None
#: `{"days": 0.01}`, or `"days=0.01"`, or several of those.
Precision: TypeAlias = Mapping[str, float] | Texts

ALL = "all"
MAX_ASKED = 300


@dataclass(frozen=True)
class Request:
    name: str
    #: The system as the user named it.
    system: str
    sweep: Sweep
    #: The options that bear on the result, by their names in Python.
    options: Mapping[str, Any]

    @property
    def rulebook(self) -> Rulebook:
        return self.sweep.rulebook

    @property
    def scenario(self) -> Scenario:
        return self.sweep.only(self.name)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that were read, which no output may replace."""
        return (*self.rulebook.sources, *when(is_python_file(self.system), self.system))

    @property
    def subject(self) -> str:
        """The system, the settings that are held, and any house rules."""
        rules = when(self.rulebook.sources, f"house rules from {', '.join(self.rulebook.sources)}")
        held = "; ".join(filter(None, [spelled(self.sweep.fixed), *rules]))
        return self.rulebook.system.name + (f": {held}" if held else "")

    @property
    def credit(self) -> str:
        return f"simcore {__version__}. Rules: {self.rulebook.system.credit}."

    @property
    def assumptions(self) -> list[str]:
        assume = self.rulebook.system.assumptions
        found = (
            line for s in self.sweep.scenarios for line in (assume(s.values) if assume else ())
        )
        return list(dict.fromkeys(found))

    @property
    def command(self) -> str:
        """The command line that gives the same numbers."""
        words = ["simcore", self.name, self.system]
        words += [f"{name}={written(value)}" for name, value in self.sweep.fixed.items()]
        words += [f"{name}={_listed(values)}" for name, values in self.sweep.swept.items()]
        for name, given in self.options.items():
            flag = "-n" if name == "n" else f"--{name}"
            for value in several(given):
                words += when(value, flag) if isinstance(value, bool) else [flag, str(value)]
        return shlex.join(words)

    def also(self, **options: Any) -> "Request":
        return replace(self, options={**self.options, **options})

    def by(self, method: Method) -> "Request":
        sampling = method.sampling
        return (
            self.also(exact=True) if method.exact else self.also(n=sampling.n, seed=sampling.seed)
        )


def _listed(values: list[Any]) -> str:
    is_whole = all(type(value) is int for value in values)
    if is_whole and len(values) != 2 and values == list(range(values[0], values[0] + len(values))):
        return f"{values[0]}..{values[-1]}"
    return ",".join(map(written, values))


def request(
    name: str, system: SystemName, settings: Mapping[str, object], rules: Rules, table: Tables
) -> Request:
    loaded, rules, table = load_system(system), several(rules), table_files(table)
    rulebook = laid_over(built_in(loaded), rules, table)
    for option in ("metric", "chance", "table", "target"):
        if f"{option}s" in settings.keys() - rulebook.settings.keys():
            raise InputError(f"there is no setting called {option}s. The option is {option}.")
    files = [house.source if isinstance(house, HouseRules) else str(house) for house in rules]
    named = str(system) if is_python_file(system) else loaded.name
    return Request(name, named, sweep_of(rulebook, settings), {"rules": files, "table": table})


def whole_number(name: str, value: Count, low: int, high: int) -> int:
    with located(name):
        return int(Number(name, low, "", low=low, high=high).parse(value))


def sampling_of(n: Count, seed: Count, workers: Count | None) -> Sampling:
    return Sampling(
        whole_number("-n", n, 1, MAX_JOURNEYS),
        whole_number("seed", seed, 0, 10**15),
        None if workers is None else whole_number("workers", workers, 1, 1_024),
    )


def method_of(
    usual_n: int,
    n: Count | None,
    seed: Count,
    workers: Count | None,
    exact: bool = False,
    precision: Precision = None,
) -> Method:
    """Any precision comes back under the names that the user typed: see `measured`."""
    items = precision.items() if isinstance(precision, Mapping) else None
    texts = [f"{k}={v}" for k, v in items] if items is not None else several(precision)
    if texts and (exact or n is not None):
        other = "--exact" if exact else "-n"
        raise InputError(
            f"--precision chooses how many journeys to play. Leave out {other}, or it."
        )
    widths = {}
    for text in texts:
        name, _, width = str(text).rpartition("=")
        try:
            wanted = float(width.strip().removesuffix("%")) / (100 if "%" in width else 1)
        except ValueError:
            wanted = 0
        if not name.strip() or name[-1] in "<>=!" or not 0 < wanted < float("inf"):
            raise InputError(
                f"precision: {quoted(text)} must be METRIC=HALFWIDTH with a width above 0, "
                "as in days=0.01."
            )
        widths[name] = wanted
    return Method(sampling_of(usual_n if n is None else n, seed, workers), bool(exact), widths)


@dataclass(frozen=True)
class Wanted:
    """The measures that a user asked about."""

    metrics: list[Measure]
    chances: list[Measure]
    #: Those that a precision was set for, and the method with their right names.
    precise: list[Measure]
    method: Method
    rulebook: Rulebook

    def _named(self, names: Iterable[str]) -> list[Measure]:
        return [measure_of(self.rulebook, name) for name in names]

    @cached_property
    def shown(self) -> list[Measure]:
        """What people read: a handful."""
        headline = self._named(self.rulebook.system.headline)
        return unique([*(self.metrics or headline), *self.precise, *self.chances])

    @cached_property
    def listed(self) -> list[Measure]:
        """What programs read: everything, unless each one has to be solved for."""
        if self.metrics:
            return self.shown
        names = [ARRIVED] if self.method.exact else self.rulebook.metrics
        return unique([*self._named(names), *self.shown])


def unique(measures: Iterable[Measure]) -> list[Measure]:
    return list({measure.name: measure for measure in measures}.values())


def measure_of(rulebook: Rulebook, text: str) -> Measure:
    """A metric by its name, or a formula over metrics."""
    if text.replace("-", "_").strip().isidentifier() and "-" not in text:
        text = pick("metric", text, rulebook.metrics)
    with located("metric"):
        return quantity(rulebook, text)


def wanted(rulebook: Rulebook, metric: Texts, chances: Texts, method: Method) -> Wanted:
    names = [
        name
        for text in several(metric)
        for name in (rulebook.metrics if canonical(text) == ALL else [text])
    ]
    conditions = several(chances)
    if len(names) + len(conditions) > MAX_ASKED:
        raise InputError(f"ask for at most {MAX_ASKED} metrics and chances at a time.")
    with located("precision"):
        precise = {measure_of(rulebook, name): width for name, width in method.precision.items()}
    return Wanted(
        [measure_of(rulebook, name) for name in names],
        [chance(rulebook, condition) for condition in conditions],
        list(precise),
        replace(method, precision={measure.name: width for measure, width in precise.items()}),
        rulebook,
    )
