"""Mistakes in a visitor's work, each with its place on the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from simcore.errors import InputError
from simcore.prose import titled

_LONG_LIST = re.compile(r" Choose from: ([^.]{100,})\.")


@dataclass(frozen=True)
class Problem:
    message: str
    #: The text at fault, with carets under it.
    marked: str = ""
    #: What would be right, where that is too long a list for the message.
    names: str = ""
    setting: str = ""
    table: str = ""
    row: int = 0
    line: int = 0

    @staticmethod
    def saying(error: object, **place: Any) -> "Problem":
        message, _, marked = str(error).partition("\n")
        message = without_flags(message)
        if listing := _LONG_LIST.search(message):
            message, place["names"] = message.replace(listing[0], ""), listing[1]
        # A file's name keeps its spelling.
        is_word = message.partition(" ")[0].rstrip(":,").isalpha()
        return Problem(titled(message) if is_word else message, dedent(marked), **place)


class ProblemsError(InputError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems[0].message)
        self.problems = problems


def without_flags(message: str) -> str:
    """Less any advice that only a command line can follow."""
    first, *rest = re.split(r"(?<=[.?]) ", message.replace("with --dice, ", ""))
    return " ".join([first, *(said for said in rest if not re.search(r" --[a-z]", said))])
