"""A piece of an author's text, and the places in it that messages mark."""

from dataclasses import dataclass, field
from typing import NamedTuple

from simcore.errors import InputError, marked

_WIDEST = 160


@dataclass(frozen=True)
class Text:
    words: str
    #: Where it was read, for messages: "house.toml, rule march".
    place: str = field(default="", compare=False)
    #: The whole text of its file, and the offset at which its key ends there.
    file: str = field(default="", compare=False, repr=False)
    after: int = field(default=0, compare=False, repr=False)

    def __str__(self) -> str:
        return self.words

    def line_in_file(self, offset: int) -> int | None:
        """TOML keeps no line numbers, so the text is looked for again."""
        found = self.file.find(self.words, self.after)
        if found >= 0:
            return self.file.count("\n", 0, found + offset) + 1
        return self.file.count("\n", 0, self.after) + 1 if self.after else None


class Span(NamedTuple):
    text: Text
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.text.words[self.start : self.end]

    def to(self, last: "Span") -> "Span":
        return Span(self.text, self.start, last.end)

    def error(self, message: str) -> InputError:
        """The message, with its file and line named, and this part of the line marked."""
        words = self.text.words
        first = max(words.rfind("\n", 0, self.start) + 1, self.start - _WIDEST // 2)
        line = words[first:].partition("\n")[0].replace("\t", " ")[:_WIDEST]
        first += min(len(line) - len(line.lstrip()), self.start - first)
        line = line.strip()
        number = self.text.line_in_file(self.start)
        if number:
            where = f"{self.text.place}, line {number}"
        elif "\n" in words.strip():
            where = f"{self.text.place}, its line {words.count(chr(10), 0, self.start) + 1}"
        else:
            where = self.text.place
        error = marked(
            f"{where}: {message}" if where else message,
            line,
            min(self.start - first, len(line)),
            min(self.end - first, len(line)),
        )
        error.line = number
        return error


NOWHERE = Span(Text(""), 0, 0)
