"""The one error that bad input raises, and the wording its messages share."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message says where it is and what would be right."""

    #: For a mistake in rule text, its line in the file.
    line: int | None = None


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def canonical(name: str) -> str:
    """A name without its letter case, and with `-`, `_` and spaces made alike."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def quoted(value: object) -> str:
    """A user's value, cut short enough for a message."""
    text = str(value)
    return f"'{text if len(text) <= 60 else text[:57] + '...'}'"


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the nearest that is."""
    names = list(known)
    nearest = difflib.get_close_matches(name[:100], names, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {kind} {quoted(name)}.{hint} Choose from: {', '.join(names) or '(none)'}."


def pick(kind: str, name: object, known: Iterable[str]) -> str:
    """The one of `known` that `name` spells."""
    known = list(known)
    if isinstance(name, str) and name in known:
        return name
    spellings = {canonical(option): option for option in known}
    found = spellings.get(canonical(str(name)))
    if found is None:
        raise InputError(unknown(kind, str(name), spellings.values()))
    return found


def marked(message: str, text: str, start: int, end: int | None = None) -> InputError:
    """An error that shows `text` with carets under the part at fault."""
    carets = " " * start + "^" * max(1, (end or 0) - start)
    return InputError(f"{message}\n    {text}\n    {carets}")
