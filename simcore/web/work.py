"""A visitor's work as the page sends it, and the rules that it makes."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from simcore.errors import InputError, canonical, pick
from simcore.files import MAX_FILE_BYTES
from simcore.model.rulebook import Rulebook
from simcore.web import rule_file
from simcore.web.catalog import Game, Shelf
from simcore.web.problems import Problem, ProblemsError
from simcore.web.rule_file import CELLS, Sheet

_IN_TABLE = re.compile(r"[^\n]*?\btable ([^\s,:]+)(?:, row (\d+))?(, line \d+)?: ")


@dataclass(frozen=True)
class Work:
    """page/types.js says what each part is."""

    system: str
    edition: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    deadline: str = ""
    aim: str = ""
    tables: Mapping[str, Sheet | None] = field(default_factory=dict)
    tallies: str | None = None
    text: str | None = None
    game: str | None = None

    def as_sent(self) -> dict[str, object]:
        return {name: part for name, part in asdict(self).items() if part is not None}


def work_from(sent: Mapping[str, Any]) -> Work:
    texts = {name: str(value) for name, value in sent.items() if name not in ("settings", "tables")}
    settings = {name: str(value) for name, value in sent["settings"].items()}
    tables = {name: sheet and _sheet_from(sheet) for name, sheet in sent["tables"].items()}
    return Work(settings=settings, tables=tables, **texts)


def _sheet_from(sent: Mapping[str, Any]) -> Sheet:
    rows = [{cell: str(row[cell]) for cell in CELLS} for row in sent["rows"]]
    return Sheet(str(sent["dice"]), str(sent["effect"]), bool(sent["deck"]), rows)


class Edited:
    """A game with a visitor's edits. They are played by way of the text that is downloaded."""

    def __init__(self, shelf: Shelf, work: Work) -> None:
        self.work = work
        if work.game is None:
            self.game = shelf[pick("system", work.system, shelf)]
        else:
            self.game = _uploaded(work.system, work.game)

    @cached_property
    def text(self) -> str:
        game, work = self.game, self.work
        text = game.text if work.text is None else work.text
        is_emptied = work.text is not None and not work.tables and work.tallies is None
        if not (text.strip() or game.is_whole or is_emptied):
            text = game.heading
        if len(text) > MAX_FILE_BYTES:
            raise InputError(f"the rules are too long. The limit is {MAX_FILE_BYTES // 10**6} MB.")
        if work.tallies is not None:
            names = filter(None, map(str.strip, re.split("[,;]", work.tallies)))
            text = rule_file.with_tallies(text, list(names))
        # A whole game has no rules beneath it for a table to fall back on.
        own = game.written.tables if game.is_whole else {}
        sheets = {
            name: sheet or (rule_file.sheet_of(own[name]) if name in own else None)
            for name, sheet in work.tables.items()
        }
        return rule_file.with_sheets(text, sheets, game.written.tables)

    @cached_property
    def rulebook(self) -> Rulebook:
        try:
            return _rulebook(self.game, self.text)
        except InputError as error:
            raise ProblemsError([self.placed(error)]) from None

    @property
    def is_changed(self) -> bool:
        return self.rulebook is not self.game.written

    @property
    def needs_file(self) -> bool:
        """Whether a command line needs the visitor's rules saved beside it."""
        return self.is_changed or not self.game.named

    def unnamed(self, words: object) -> str:
        """Without the name of a file that the visitor has yet to save."""
        return str(words).removeprefix(self.game.file_name).lstrip(":, ")

    def placed(self, error: InputError) -> Problem:
        """A mistake, with the line, table and row that the page marks."""
        message = self.unnamed(error)
        # A line of the rules as written is not one of the visitor's.
        line = (error.line or 0) * (self.game.file_name in str(error))
        if not (found := _IN_TABLE.match(str(error))):
            return Problem.saying(message, line=line)
        table, row = canonical(found[1]), int(found[2] or 0)
        message = message.replace(found[3] or "", "", 1)
        message = re.sub(r"If the dice are wrong, [^\n]*", "Or change the dice.", message)
        if (sheet := self.work.tables.get(table)) and 0 < row <= len(sheet.filled):
            # Blank rows are not in the text.
            row = sheet.filled[row - 1] + 1
            message = message.replace(f", row {found[2]}:", f", row {row}:", 1)
        return Problem.saying(message, table=table, row=row, line=line)


@lru_cache(maxsize=16)
def _rulebook(game: Game, text: str) -> Rulebook:
    return game.written if game.is_whole and text == game.text else game.rulebook_of(text)


@lru_cache(maxsize=4)
def _uploaded(name: str, text: str) -> Game:
    return Game(name, text=text, is_whole=True)
