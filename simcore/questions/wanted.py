"""Reading which figures a user asked for, and how: from how many journeys, or exactly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from simcore.compiler.measure import Measure, chance, quantity
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Number
from simcore.model.system import ARRIVED, LASTED, PARTY, TRAVELLERS, Computed, State
from simcore.questions.options import Count, several
from simcore.runtime.runner import Sampling
from simcore.stats.estimation import Method
from simcore.vector.rng import MAX_JOURNEYS

#: `{"days": 0.01}`, or `"days=0.01"`, or several of those.
Precision: TypeAlias = Mapping[str, float] | str | Iterable[str] | None


def whole_number(name: str, value: Count, low: int, high: int) -> int:
    with located(name):
        return int(Number(name, low, "", low=low, high=high).parse(value))


def method_of(
    default_n: int,
    n: Count | None,
    seed: Count,
    workers: Count | None,
    exact: bool = False,
    precision: Precision = None,
) -> Method:
    """A precision is keyed by the metric as it was typed. `wanted` later checks that name."""
    items = precision.items() if isinstance(precision, Mapping) else None
    targets = [f"{k}={v}" for k, v in items] if items is not None else several(precision)
    if targets and (exact or n is not None):
        other = "--exact" if exact else "-n"
        raise InputError(
            f"--precision chooses how many journeys to play. Leave out {other}, or it."
        )
    widths: dict[str, float] = {}
    for text in targets:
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
        widths[name] = min(wanted, widths.get(name, wanted))
    sampling = Sampling(
        whole_number("-n", default_n if n is None else n, 1, MAX_JOURNEYS),
        whole_number("seed", seed, 0, 10**15),
        None if workers is None else whole_number("workers", workers, 1, 1_024),
    )
    return Method(sampling, exact, widths)


ALL = "all"
MAX_ASKED = 300


@dataclass(frozen=True)
class Wanted:
    """The measures that a user asked about."""

    metrics: list[Measure]
    chances: list[Measure]
    #: Those that a precision was set for.
    precise: list[Measure]
    method: Method
    rulebook: Rulebook
    #: The output will need all that is `listed`, so that is played in one go.
    needs_all: bool = False

    def _named(self, names: Iterable[str]) -> list[Measure]:
        return [measure_of(self.rulebook, name) for name in names]

    @property
    def options(self) -> dict[str, list[str]]:
        """As a command line would ask for them."""
        return {"metric": [m.name for m in self.metrics], "chance": [m.name for m in self.chances]}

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

    @property
    def first(self) -> list[Measure]:
        """What to play at once. The rest are played from the same seed when they are asked for."""
        return self.listed if self.needs_all else self.shown


def unique(measures: Iterable[Measure]) -> list[Measure]:
    return list({measure.name: measure for measure in measures}.values())


def measure_of(rulebook: Rulebook, text: str) -> Measure:
    """A metric or a piece of state by its name, or a formula over them."""
    if text.strip().isidentifier():
        state = [
            n for n, f in rulebook.fields.items() if f.help and isinstance(f, State | Computed)
        ]
        endings = [*rulebook.system.fates, LASTED, *[TRAVELLERS] * (PARTY in rulebook.settings)]
        text = pick("metric", text, dict.fromkeys([*rulebook.metrics, *state, *endings]))
    with located("metric"):
        return quantity(rulebook, text)


def check_asked_count(count: int) -> None:
    if count > MAX_ASKED:
        raise InputError(f"ask for at most {MAX_ASKED} metrics and chances at a time.")


def wanted(rulebook: Rulebook, metric: list[str], conditions: list[str], method: Method) -> Wanted:
    names = [
        name for text in metric for name in (rulebook.metrics if canonical(text) == ALL else [text])
    ]
    check_asked_count(len(names) + len(conditions))
    with located("precision"):
        # The tightest comes last, and so stands, where one metric is spelt in two ways.
        widths = sorted(method.precision.items(), key=lambda item: -item[1])
        precise = {measure_of(rulebook, name): width for name, width in widths}
    return Wanted(
        [measure_of(rulebook, name) for name in names],
        [chance(rulebook, condition) for condition in conditions],
        unique(measure_of(rulebook, name) for name in method.precision),
        replace(method, precision={measure.name: width for measure, width in precise.items()}),
        rulebook,
    )
