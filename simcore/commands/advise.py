"""Which Peril, or which travel options, should I choose?"""

from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, located
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.advice import Advice
    from simcore.results.tradeoffs import LadderAdvice, ParetoFront

REQUIRE = o.Texts("require", "GOAL", 'Such as "chance(days <= 7) >= 0.8". Repeatable.')
MAXIMIZE = o.Text("maximize", "GOAL", "Such as peril.")
MINIMIZE = o.Text("minimize", "GOAL", 'Such as "mean(days)".')


@command(*o.SCENARIO, REQUIRE, MAXIMIZE, MINIMIZE, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def advise(given: "Given") -> "Advice | LadderAdvice | ParetoFront":
    """Choose among the swept settings by a goal. With no goal, give the system's own advice."""
    from simcore.analysis.advice import Aim
    from simcore.analysis.goals import parse_requirement
    from simcore.model.system import Ladder
    from simcore.questions.candidates import first_look, objective_of, with_candidates
    from simcore.results.advice import Advice
    from simcore.results.tradeoffs import LadderAdvice, ParetoFront

    require, maximize, minimize = given[REQUIRE], given[MAXIMIZE], given[MINIMIZE]
    if maximize and minimize:
        raise InputError("give --maximize or --minimize, not both. Make the other a --require.")
    aim = maximize or minimize
    asked = with_candidates(given.request, has_goal=bool(require or aim))
    method = given.method(first_look(asked))
    if not (require or aim):
        return (LadderAdvice if isinstance(asked.rulebook.system.advice, Ladder) else ParetoFront)(
            asked, method
        )
    with located("require"):
        requirements = [parse_requirement(asked.rulebook, text) for text in require]
    with located("maximize" if maximize else "minimize"):
        objective = objective_of(asked.rulebook, aim) if aim else None
    asked = asked.also(require=require, maximize=maximize, minimize=minimize)
    return Advice(asked, Aim(requirements, objective, bool(maximize)), method)
