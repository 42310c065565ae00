"""Reading how a question is to be answered: how many journeys, on which seed, or exactly."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from simcore.errors import InputError, located, quoted
from simcore.model.settings import Number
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
    usual_n: int,
    n: Count | None,
    seed: Count,
    workers: Count | None,
    exact: bool = False,
    precision: Precision = None,
) -> Method:
    """Any precision comes back under the names that the user typed: see `wanted`."""
    items = precision.items() if isinstance(precision, Mapping) else None
    texts = [f"{k}={v}" for k, v in items] if items is not None else several(precision)
    if texts and (exact or n is not None):
        other = "--exact" if exact else "-n"
        raise InputError(
            f"--precision chooses how many journeys to play. Leave out {other}, or it."
        )
    widths: dict[str, float] = {}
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
        widths[name] = min(wanted, widths.get(name, wanted))
    sampling = Sampling(
        whole_number("-n", usual_n if n is None else n, 1, MAX_JOURNEYS),
        whole_number("seed", seed, 0, 10**15),
        None if workers is None else whole_number("workers", workers, 1, 1_024),
    )
    return Method(sampling, exact, widths)
