"""Mistakes in a visitor's work, each with its place on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from simcore.errors import InputError
from simcore.views.words import titled


@dataclass(frozen=True)
class Problem:
    message: str
    #: The text at fault, with carets under it.
    marked: str = ""
    setting: str = ""
    table: str = ""
    row: int = 0
    line: int = 0

    @staticmethod
    def saying(error: object, **place: Any) -> "Problem":
        message, _, marked = str(error).partition("\n")
        # A file's name keeps its spelling.
        is_word = message.partition(" ")[0].rstrip(":,").isalpha()
        return Problem(titled(message) if is_word else message, dedent(marked), **place)


class ProblemsError(InputError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems[0].message)
        self.problems = problems
