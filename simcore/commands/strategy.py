"""The command that finds how to play."""

from dataclasses import replace
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError, located, quoted
from simcore.files import rules_file
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.compiler.measure import Measure
    from simcore.model.rulebook import Rulebook
    from simcore.questions.given import Given
    from simcore.results.strategy import Strategy

MAXIMIZE = o.TextOption("maximize", "FIGURE", 'Such as "chance(days <= 7)".')
MINIMIZE = o.TextOption("minimize", "FIGURE", 'Such as "mean(delay + scenes)".')
N = replace(o.N, help="Journeys on which the advised play is confirmed.")
OUT = replace(o.OUT, value="FILE.toml", help="Write the advised play as house rules.")
OUTPUT = (o.FORMAT, o.DETAILS, o.PLOT, o.TITLE)


@command(*o.SCENARIO, MAXIMIZE, MINIMIZE, OUT, o.FORCE, N, o.SEED, o.WORKERS, output=OUTPUT)
def strategy(given: "Given") -> "Strategy":
    """How should the players choose, roll by roll and day by day?

    Find a play that fits on an index card, and write it as house rules to `out` if given.
    """
    from simcore.results.strategy import Strategy

    asked, out = given.request, given[OUT]
    _check_choices(asked.rulebook)
    goals = {option.name: given[option] for option in (MAXIMIZE, MINIMIZE) if given[option]}
    if len(goals) != 1:
        own = asked.rulebook.system.length
        raise InputError(
            f'give one goal, such as --minimize "mean({own})" or --maximize "chance({own} <= 7)".'
        )
    ((way, text),) = goals.items()
    with located(way):
        measure = _one_figure(asked.rulebook, str(text))
    file = rules_file(out, asked.inputs, given[o.FORCE]) if out else None
    result = Strategy(asked.also(**goals), measure, way == MAXIMIZE.name, given.method(100_000))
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
