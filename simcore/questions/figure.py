"""Reading the one figure that a play is to make the most or the least of."""

from simcore.compiler.measure import Measure
from simcore.errors import InputError, quoted
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition
from simcore.questions.candidates import objective_of
from simcore.syntax.ast import FigureExpr


def check_choices(rulebook: Rulebook) -> None:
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


def one_figure(rulebook: Rulebook, text: str) -> Measure:
    goal = objective_of(rulebook, text)
    match goal.formula.tree:
        case FigureExpr("mean" | "chance", _, ()) as figure:
            return goal.measures[figure]
    raise InputError(
        f"{quoted(text)} is not one mean(...) or one chance(...). Put any arithmetic inside the "
        'brackets, as in "mean(a + 2 * b)", and any settings before the options.'
    )
