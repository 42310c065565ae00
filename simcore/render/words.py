"""Settings and procedures in a reader's words."""

import re
from collections.abc import Mapping

from simcore.compiler.measure import Measure
from simcore.errors import canonical
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition, written
from simcore.model.system import ARRIVED
from simcore.prose import spaced


def is_journey(rulebook: Rulebook) -> bool:
    """Whether there is such a thing as arriving."""
    return bool(rulebook.system.fates) or is_timed(rulebook)


def is_timed(rulebook: Rulebook) -> bool:
    """Whether the first headline metric is the time that it takes to arrive."""
    return rulebook.system.length in rulebook.times


def noun(rulebook: Rulebook) -> str:
    """What one playing of the procedure is called."""
    return "journey" if is_journey(rulebook) else "run"


def limit_in(measure: Measure) -> tuple[str, float, bool] | None:
    """For a chance such as `days <= 7`: the metric, its limit, and whether the limit counts."""
    found = re.fullmatch(r"(\w+)\s*<(=?)\s*(\d+\.?\d*)", measure.name)
    return (canonical(found[1]), float(found[3]), bool(found[2])) if found else None


def measure_words(rulebook: Rulebook, measure: Measure) -> str:
    """Such as "mean days" or "chance of arriving within 7 days"."""
    if not measure.is_share:
        rate = measure.name.replace(f"/ max(1, {rulebook.step}s)", f"per {rulebook.step}")
        return f"mean {formula_words(rate)}"
    name, limit, is_within = limit_in(measure) or ("", 0, False)
    if is_timed(rulebook) and name == rulebook.system.length:
        return f"chance of arriving {'within' if is_within else 'in under'} {amount(limit, name)}"
    known = {ARRIVED: "chance of arriving", f"not {ARRIVED}": "chance of never arriving"}
    return known.get(measure.name, f"chance that {formula_words(measure.name)}")


def amount(value: float, unit: str) -> str:
    return f"{value:,.6g} {spaced(unit).removesuffix('s') if value == 1 else spaced(unit)}"


def formula_words(text: str) -> str:
    return text.replace("_", " ")


def value_words(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else spaced(written(value))


def setting_words(rulebook: Rulebook, name: str, value: object) -> str:
    """Such as "move faster", "not equipped", "cover 2" or "hunt if rations < party"."""
    label = spaced(name)
    if value is True:
        return label
    if value is False and label.count(" ") > 1:
        return f"{label}: no"
    if value is False or value is None:
        return f"{'not' if label.endswith('ed') else 'no'} {label}"
    if isinstance(rulebook.settings.get(name), Condition):
        return f"{label} if {formula_words(str(value))}"
    return f"{label} {value_words(value)}"


def settings_words(rulebook: Rulebook, given: Mapping[str, object]) -> str:
    return ", ".join(setting_words(rulebook, name, value) for name, value in given.items())
