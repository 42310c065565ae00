"""Settings and procedures in a reader's words."""

from collections.abc import Mapping

from simcore.engine.fields import Derived
from simcore.engine.rulebook import Rulebook
from simcore.engine.settings import Condition, written
from simcore.views.rounding import spaced


def is_journey(rulebook: Rulebook) -> bool:
    """Whether there is such a thing as arriving."""
    return bool(rulebook.system.fates) or is_timed(rulebook)


def is_timed(rulebook: Rulebook) -> bool:
    """Whether the first headline metric is the time that it takes to arrive."""
    length = rulebook.fields.get(rulebook.system.headline[0])
    return isinstance(length, Derived) and length.is_time


def value_words(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else spaced(written(value))


def setting_words(rulebook: Rulebook, name: str, value: object) -> str:
    """Such as "move faster", "not equipped", "cover 2" or "hunt if rations < party"."""
    label = spaced(name)
    if value is True:
        return label
    if value is False or value is None:
        return f"{'not' if label.endswith('ed') else 'no'} {label}"
    if isinstance(rulebook.settings.get(name), Condition):
        return f"{label} if {value}"
    return f"{label} {value_words(value)}"


def settings_words(rulebook: Rulebook, given: Mapping[str, object]) -> str:
    return ", ".join(setting_words(rulebook, name, value) for name, value in given.items())
