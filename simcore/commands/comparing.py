"""The commands that weigh one scenario, or one way to play, against others."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from simcore.commands.declaration import command
from simcore.errors import InputError, located, quoted
from simcore.files import rules_file
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.compiler.measure import Measure
    from simcore.model.rulebook import Rulebook
    from simcore.questions.request import Given
    from simcore.results.advice import Advice
    from simcore.results.break_even import BreakEven
    from simcore.results.comparison import Differences
    from simcore.results.sensitivity import Sensitivity
    from simcore.results.strategy import Strategy
    from simcore.results.tradeoffs import AdviceWithoutGoal

VS = o.Repeated[Any](
    "vs", "VARIANT", 'house.toml, events=mine.csv, "research=2", a game, or "Forest: peril=4".'
)
LABEL = o.TextOption("label", "NAME", "A name for the base.")

#: A swept base shares this many journeys among its cells, within these bounds for each.
_IN_ALL, _FEWEST, _MOST = 300_000, 10_000, 100_000


@command(*o.SCENARIO, VS, LABEL, *o.FIGURES, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def compare(given: "Given") -> "Differences | BreakEven":
    """Did my change matter? Which route or game is quicker?

    Play each variant on the same dice as the base, and measure the differences. Named routes and
    games stand side by side. With a swept base, it says where each difference breaks even.
    """
    from simcore.questions import variants as reading
    from simcore.results.break_even import BreakEven
    from simcore.results.comparison import Differences
    from simcore.results.side_by_side import SideBySide

    specs, label = reading.parse_variants(given[VS]), (given[LABEL] or "").strip()
    for_games = reading.settings_of_other_games(given.bare.rulebook, given.settings, specs)
    settings = {name: value for name, value in given.settings.items() if name not in for_games}
    given = replace(given, settings=settings)
    asked = given.request
    variants = reading.variants_of(asked, specs, for_games)
    bases, variants = reading.with_metrics_shared(asked.sweep.scenarios, variants)
    n = min(max(round(_IN_ALL // len(bases), -4), _FEWEST), _MOST)
    books = [bases[0].rulebook, *(variant.rulebook for variant in variants)]
    wanted = reading.wanted_of_any(given, books, n)
    if len(bases) > 1:
        return BreakEven(asked, bases, variants, wanted, label)
    is_named = label or any(variant.is_named for variant in variants)
    return (SideBySide if is_named else Differences)(asked, bases, variants, wanted, label)


@command(*o.SCENARIO, *o.FIGURES, *o.SAMPLING, output=o.CHARTED)
def sensitivity(given: "Given") -> "Sensitivity":
    """Which setting or row matters most?

    Rank a change to each setting and choice, and the removal of each table row's effect.
    """
    from simcore.questions.wanted import unique
    from simcore.results.sensitivity import Sensitivity

    about = given.wanted(30_000)
    measures = unique([*about.metrics, *about.chances, *about.precise]) or about.shown[:1]
    if len(measures) > 1:
        raise InputError("sensitivity ranks by one figure. Give one --metric or one --chance.")
    return Sensitivity(given.request.also(metric=measures[0].name), measures[0], about.method)


REQUIRE = o.Texts("require", "GOAL", 'Such as "chance(days <= 7) >= 0.8". Repeatable.')
MAXIMIZE = o.TextOption("maximize", "GOAL", "Such as peril.")
MINIMIZE = o.TextOption("minimize", "GOAL", 'Such as "mean(days)".')
CHANCE = o.TextOption("chance", "CONDITION", 'With no goal: judge by a chance too, as "days <= 7".')


@command(*o.SCENARIO, REQUIRE, MAXIMIZE, MINIMIZE, CHANCE, o.EXACT, *o.SAMPLING, output=o.CHARTED)
def advise(given: "Given") -> "Advice | AdviceWithoutGoal":
    """Which Peril, or which travel options, should I choose?

    Choose among the swept settings, or else the players' choices, by a goal. With no goal, give
    the game's own advice.
    """
    from simcore.analysis.advice import Criteria
    from simcore.analysis.goals import parse_requirement
    from simcore.compiler.measure import chance
    from simcore.questions.candidates import first_look, objective_of, with_candidates
    from simcore.results.advice import Advice
    from simcore.results.tradeoffs import advice_for

    require, maximize, minimize = given[REQUIRE], given[MAXIMIZE], given[MINIMIZE]
    if maximize and minimize:
        raise InputError("give --maximize or --minimize, not both. Make the other a --require.")
    trip, aim, condition = given.request, maximize or minimize, given[CHANCE]
    if not (require or aim):
        measure = chance(trip.rulebook, condition) if condition else None
        return advice_for(trip, given.method, measure, holds_typed=True)
    if condition:
        raise InputError(
            f'--chance is for advice with no goal. Put it in the goal, as in --require "chance'
            f'({condition}) >= 0.8".'
        )
    with located("require"):
        requirements = [parse_requirement(trip.rulebook, text) for text in require]
    with located("maximize" if maximize else "minimize"):
        objective = objective_of(trip.rulebook, aim) if aim else None
    asked = with_candidates(trip, has_goal=True)
    asked = asked.also(require=require, maximize=maximize, minimize=minimize)
    criteria = Criteria(requirements, objective, bool(maximize))
    current = None if trip.sweep.swept else trip.scenario
    return Advice(asked, criteria, given.method(first_look(asked)), current)


HIGHEST = o.TextOption("maximize", "FIGURE", 'Such as "chance(days <= 7)".')
LOWEST = o.TextOption("minimize", "FIGURE", 'Such as "mean(delay + scenes)".')
CONFIRMING_N = replace(o.N, help="Journeys on which the advised play is confirmed.")
RULES_OUT = replace(o.OUT, value="FILE.toml", help="Write the advised play as house rules.")
STRATEGY_OUTPUT = (o.FORMAT, o.DETAILS, o.PLOT, o.TITLE)


@command(
    *o.SCENARIO,
    HIGHEST,
    LOWEST,
    RULES_OUT,
    o.FORCE,
    CONFIRMING_N,
    o.SEED,
    o.WORKERS,
    output=STRATEGY_OUTPUT,
)
def strategy(given: "Given") -> "Strategy":
    """How should the players choose, roll by roll and day by day?

    Find a play that fits on an index card, and write it as house rules to `out` if given.
    """
    from simcore.results.strategy import Strategy

    asked, out = given.request, given[RULES_OUT]
    _check_choices(asked.rulebook)
    goals = {option.name: given[option] for option in (HIGHEST, LOWEST) if given[option]}
    if len(goals) != 1:
        length = asked.rulebook.system.length
        raise InputError(
            f'give one goal, such as --minimize "mean({length})" '
            f'or --maximize "chance({length} <= 7)".'
        )
    ((way, text),) = goals.items()
    with located(way):
        measure = _one_figure(asked.rulebook, str(text))
    file = rules_file(out, asked.inputs, given[o.FORCE]) if out else None
    result = Strategy(asked.also(**goals), measure, way == HIGHEST.name, given.method(100_000))
    if file:
        file.write(result.house_rules.encode())
        result.written_to = str(out)
    return result


def _check_choices(rulebook: "Rulebook") -> None:
    from simcore.model.settings import Condition

    name = rulebook.system.name
    if rulebook.system.procedure:
        raise InputError(
            f"{name} is written in Python, and strategy needs rule text with choose in it. "
            "To weigh a few policies, sweep them with advise."
        )
    if not any(isinstance(setting, Condition) for setting in rulebook.settings.values()):
        raise InputError(
            f"{name} leaves the players nothing to choose. List a decision under [choices], and "
            "ask it with choose."
        )


def _one_figure(rulebook: "Rulebook", text: str) -> "Measure":
    from simcore.questions.candidates import objective_of
    from simcore.syntax.ast import FigureExpr

    goal = objective_of(rulebook, text)
    match goal.formula.tree:
        case FigureExpr("mean" | "chance", _, ()) as figure:
            return goal.measures[figure]
    raise InputError(
        f"{quoted(text)} is not one mean(...) or one chance(...). Put any arithmetic inside the "
        'brackets, as in "mean(a + 2 * b)", and any settings before the options.'
    )
