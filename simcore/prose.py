"""Names and lists, as they stand in a sentence."""

import re
from collections.abc import Sequence


def titled(text: str) -> str:
    return text[:1].upper() + text[1:]


def spaced(name: str) -> str:
    return name.replace("_", " ") if name.isidentifier() else name


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def singular(plural: str) -> str:
    """By the regular rules of English: "delays", "ambushes" and "discoveries"."""
    return re.sub(
        r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![su])s$", "", re.sub(r"(?<=\w\w)ies$", "y", plural)
    )
