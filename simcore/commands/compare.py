"""Did my change matter?"""

from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.comparison import BreakEven, Comparison

VS = o.Repeated[Any]("vs", "VARIANT", 'house.toml, events=mine.csv or "research=2".')

#: A swept base shares this many journeys among its cells, within these bounds for each.
_IN_ALL, _FEWEST, _MOST = 300_000, 10_000, 100_000


@command(*o.SCENARIO, VS, *o.FIGURES, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def compare(given: "Given") -> "Comparison | BreakEven":
    """Play each variant on the same dice as the base, and measure the differences.

    With a swept base, it says where each difference breaks even.
    """
    from simcore.questions.variants import variants_of, with_metrics_shared
    from simcore.results.comparison import BreakEven, Comparison

    asked, cells = given.request, len(given.request.sweep.scenarios)
    variants = variants_of(asked.sweep.scenarios, given[VS])
    bases, *others = with_metrics_shared([asked.sweep.scenarios, *variants.values()])
    variants = dict(zip(variants, others, strict=True))
    n = min(max(round(_IN_ALL // cells, -4), _FEWEST), _MOST)
    answer = Comparison if cells == 1 else BreakEven
    return answer(asked, bases, variants, given.wanted(n, bases[0].rulebook))
