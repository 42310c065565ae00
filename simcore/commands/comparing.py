"""The commands that weigh one scenario against others."""

from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import command
from simcore.errors import InputError, located
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.advice import Advice
    from simcore.results.comparison import BreakEven, Comparison
    from simcore.results.sensitivity import Sensitivity
    from simcore.results.tradeoffs import LadderAdvice, ParetoFront

VS = o.Repeated[Any]("vs", "VARIANT", 'house.toml, events=mine.csv or "research=2".')

#: A swept base shares this many journeys among its cells, within these bounds for each.
_IN_ALL, _FEWEST, _MOST = 300_000, 10_000, 100_000


@command(*o.SCENARIO, VS, *o.FIGURES, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def compare(given: "Given") -> "Comparison | BreakEven":
    """Did my change matter?

    Play each variant on the same dice as the base, and measure the differences.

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


@command(*o.SCENARIO, *o.FIGURES, *o.SAMPLING, output=o.CHARTED)
def sensitivity(given: "Given") -> "Sensitivity":
    """Which setting or row matters most?

    Rank one step in each numeric setting, and the removal of each table row's effect.
    """
    from simcore.questions.wanted import unique
    from simcore.results.sensitivity import Sensitivity

    about = given.wanted(30_000)
    measures = unique([*about.metrics, *about.chances, *about.precise]) or about.shown[:1]
    if len(measures) > 1:
        raise InputError("sensitivity ranks by one figure. Give one --metric or one --chance.")
    return Sensitivity(given.request.also(metric=measures[0].name), measures[0], about.method)


REQUIRE = o.Texts("require", "GOAL", 'Such as "chance(days <= 7) >= 0.8". Repeatable.')
MAXIMIZE = o.Text("maximize", "GOAL", "Such as peril.")
MINIMIZE = o.Text("minimize", "GOAL", 'Such as "mean(days)".')


@command(*o.SCENARIO, REQUIRE, MAXIMIZE, MINIMIZE, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def advise(given: "Given") -> "Advice | LadderAdvice | ParetoFront":
    """Which Peril, or which travel options, should I choose?

    Choose among the swept settings by a goal. With no goal, give the system's own advice.
    """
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
