"""Did my change matter?"""

from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import command
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.answers.comparison import Comparison
    from simcore.questions.given import Given

VS = o.Repeated[Any]("vs", "VARIANT", 'house.toml, events=mine.csv or "research=2".')


@command(*o.SCENARIO, VS, *o.FIGURES, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def compare(given: "Given") -> "Comparison":
    """Play each variant on the same dice as the base, and measure the differences."""
    from simcore.answers.comparison import Comparison
    from simcore.questions.variants import variants_of, with_tallies_shared

    asked = given.request
    variants = variants_of(asked.scenario, given[VS])
    base, *others = with_tallies_shared([asked.scenario, *variants.values()])
    variants = dict(zip(variants, others, strict=True))
    return Comparison(asked, base, variants, given.wanted(100_000, base.rulebook))
