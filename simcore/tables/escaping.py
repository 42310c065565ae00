"""Keeping users' text as text, wherever it is written."""

import re

_FORMULA_START = "=+-@\t\r"
SPREADSHEET_ERROR = re.compile(r"#(?:NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|ERROR)!|N/A)|Err:\d{3}")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?", re.ASCII)


def for_spreadsheet(text: str) -> str:
    """With a leading apostrophe, if a spreadsheet would take it for a formula or an error."""
    bare = text.lstrip("' ")
    is_formula = bare[:1] in set(_FORMULA_START) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula or SPREADSHEET_ERROR.fullmatch(bare) else text


def from_spreadsheet(text: str) -> str:
    return text[1:] if text.startswith("'") and for_spreadsheet(text[1:]) == text else text


def for_markdown(text: str) -> str:
    """A `<` before a space or `=`, and an `_` inside a word, are safe and are left readable."""
    risky = r"[\\`*\[\]|~$&#]|<(?![ =\d])|(?<![^\W_])_|_(?![^\W_])|^[>+=-](?![\d.])"
    return re.sub(risky, r"\\\g<0>", printable(" ".join(text.split())))


def printable(text: str) -> str:
    """Without the control characters by which text could drive a terminal."""
    return re.sub(
        "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", "\ufffd", text
    )
