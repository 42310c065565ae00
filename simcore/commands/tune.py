"""Which ranges hit my target?"""

from dataclasses import replace
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, located, pick
from simcore.outputs import RulesFile
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.tuned import Tuned

RETUNE = o.Texts("retune", "TABLE", "A table to re-cut. Repeatable.")
TARGET = o.Texts("target", "GOAL", 'Such as "mean(mishaps) = 0.8". Repeatable.')
TOLERANCE = o.Option[o.Count | None](
    "tolerance", "SHARE", "How near = must come. The default is 0.02."
)
OUT = replace(o.OUT, value="FILE.toml", help="Write the house-rule file.")
OUTPUT = (o.FORMAT, o.PLOT, o.TITLE)


@command(*o.SCENARIO, RETUNE, TARGET, TOLERANCE, OUT, o.FORCE, *o.SAMPLING, output=OUTPUT)
def tune(given: "Given") -> "Tuned":
    """Re-cut tables' ranges to hit the targets, and write the house-rule file `out` if given."""
    from simcore.analysis.targets import TOLERANCE as USUAL_TOLERANCE
    from simcore.analysis.targets import parse_target
    from simcore.model.settings import Number
    from simcore.results.tuned import Tuned

    asked, rulebook, out = given.request, given.request.rulebook, given[OUT]
    if not given[RETUNE] or not given[TARGET]:
        raise InputError(
            'say which table and what for, as in --retune events --target "mean(mishaps) = 0.8". '
            f"The tables are: {', '.join(rulebook.tables)}."
        )
    with located("tolerance"):
        share = USUAL_TOLERANCE if given[TOLERANCE] is None else given[TOLERANCE]
        tolerance = Number("tolerance", 0, "", high=1, whole=False).parse(share)
    with located("target"):
        targets = [parse_target(rulebook, text, tolerance) for text in given[TARGET]]
    names = list(dict.fromkeys(pick("table", name, rulebook.tables) for name in given[RETUNE]))
    file = RulesFile(out, asked.inputs, given[o.FORCE]) if out else None
    asked = asked.also(retune=names, target=given[TARGET])
    asked = asked.also(tolerance=tolerance) if tolerance != USUAL_TOLERANCE else asked
    result = Tuned(asked, names, targets, given.method(30_000))
    if file:
        file.write(result.house_rules.encode())
        result.written_to = str(out)
    return result
