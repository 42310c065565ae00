"""A visitor's work as the page sends it, the game and trip that it makes, and its mistakes."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from textwrap import dedent
from typing import Any

from simcore.compiler.measure import Measure, chance
from simcore.errors import InputError, canonical, pick
from simcore.files import MAX_FILE_BYTES
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Number, Setting, is_per_traveller
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, method_of, wanted
from simcore.render.words import amount, is_timed, noun
from simcore.results.trip import Trip
from simcore.runtime.scenario import Scenario, Sweep, scenario_of
from simcore.runtime.unused_settings import unused_settings
from simcore.stats.estimation import Answers, Method, answer
from simcore.web import rule_file
from simcore.web.catalog import Catalog, Game
from simcore.web.rule_file import CELLS, EditorTable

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


_IN_TABLE = re.compile(r"[^\n]*?\btable ([^\s,:]+)(?:, row (\d+))?(, line \d+)?: ")


@dataclass(frozen=True)
class Work:
    """page/types.js says what each part is."""

    system: str
    edition: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    deadline: str = ""
    aim: str = ""
    tables: Mapping[str, EditorTable | None] = field(default_factory=dict)
    tallies: str | None = None
    text: str | None = None
    game: str | None = None
    card: str | None = None
    log: str | None = None

    def as_sent(self) -> dict[str, object]:
        return {name: part for name, part in asdict(self).items() if part is not None}


def work_from(sent: Mapping[str, Any]) -> Work:
    others = ("settings", "tables", "trips")
    texts = {name: str(value) for name, value in sent.items() if name not in others}
    settings = {name: str(value) for name, value in sent["settings"].items()}
    tables = {name: sheet and _sheet_from(sheet) for name, sheet in sent["tables"].items()}
    return Work(settings=settings, tables=tables, **texts)


def _sheet_from(sent: Mapping[str, Any]) -> EditorTable:
    rows = [{cell: str(row[cell]) for cell in CELLS} for row in sent["rows"]]
    return EditorTable(str(sent["dice"]), str(sent["effect"]), bool(sent["deck"]), rows)


class EditedGame:
    """A game with a visitor's edits. They are played by way of the text that is downloaded."""

    def __init__(self, catalog: Catalog, work: Work) -> None:
        self.work = work
        if work.game is None:
            self.game = catalog[pick("system", work.system, catalog)]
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


#: As many as `simcore run` plays, so that the page's figures are the command line's.
JOURNEYS = 100_000
_DEADLINE = Number("deadline", None, "", low=-1_000_000, high=1_000_000, whole=False)


#: No setting can have this name.
DEADLINE = "by-when"


def usual_deadline(rulebook: Rulebook) -> str:
    """With none, the median is taken."""
    return "7" if rulebook.system.length == "days" else ""


def label_of(setting: Setting) -> str:
    return setting.label or titled(spaced(setting.name))


def in_labels(book: Rulebook, words: str) -> str:
    """With settings called what the page calls them."""
    labels = {name: f'"{label_of(setting)}"' for name, setting in book.settings.items()}
    return re.sub(r"\w+_\w+", lambda name: labels.get(name[0], name[0]), words)


def rules_of(book: Rulebook) -> dict[str, str]:
    return {rule.heading: rule.text.words.strip("\n") for rule in book.system.rules.values()}


def when_words(value: str) -> str:
    return {"true": "Always", "false": "Never"}.get(value, f"If {value}")


class PlannedTrip:
    def __init__(self, edited: EditedGame) -> None:
        self.edited, self.rulebook = edited, edited.rulebook
        self.length = self.rulebook.system.length
        self.noun = noun(self.rulebook)
        self.is_timed = is_timed(self.rulebook)
        self.wants_least = edited.work.aim == "least" and not self.is_timed
        self.scenario = _scenario(self.rulebook, _parsed(self.rulebook, edited.work.settings))

    @cached_property
    def deadline(self) -> float:
        typed = self.edited.work.deadline.strip() or usual_deadline(self.rulebook)
        try:
            given = _DEADLINE.parse(typed)
        except InputError:
            problem = f"The deadline: '{typed[:40]}' is not a number of {spaced(self.length)}."
            raise ProblemsError([Problem(problem, setting=DEADLINE)]) from None
        if given is not None:
            return float(given)
        # It stays put as sliders move and rules change, or the chance would always be a half.
        game = self.edited.game
        is_in_catalog = self.edited.work.game is None and self.length in game.written.metrics
        book = game.written if is_in_catalog else self.rulebook
        usual = played([scenario_of(book, {})], [measure_of(book, self.length)], JOURNEYS // 10)
        median = usual.summary(self.length).p50[0]
        return round(float(median), 2) if math.isfinite(median) else 0

    @property
    def condition(self) -> str:
        return f"{self.length} {'>=' if self.wants_least else '<='} {self.deadline:.12g}"

    @cached_property
    def in_time(self) -> Measure:
        return chance(self.rulebook, self.condition)

    @property
    def amount(self) -> str:
        return amount(self.deadline, self.length)

    @property
    def aim(self) -> str:
        """Words to follow "the chance of"."""
        if self.is_timed:
            return f"arriving within {self.amount}"
        return f"{'at least' if self.wants_least else 'at most'} {self.amount}"

    def request(self, command: str) -> Request:
        given, edited = self.scenario.given, self.edited
        game, files = edited.game, [edited.game.file_name] * edited.needs_file
        named, rules = (files[0], []) if game.is_whole and files else (game.named, files)
        sweep = Sweep(self.rulebook, given, {}, [self.scenario])
        return Request(command, named, sweep, {"rules": rules})

    def wanted(self) -> Wanted:
        return wanted(self.rulebook, [], [self.condition], method())

    @cached_property
    def result(self) -> Trip:
        return Trip(self.request("run"), self.wanted())


def played(scenarios: Sequence[Scenario], measures: Sequence[Measure], n: int) -> Answers:
    """Remembered, since the advice asks for the same again as one setting moves."""
    given = tuple(frozenset(scenario.given.items()) for scenario in scenarios)
    names = tuple(measure.name for measure in measures)
    remembered = _remembered((scenarios[0].rulebook, given, names, n))
    if not remembered:
        remembered.append(answer(scenarios, measures, method(n)))
    return remembered[0]


@lru_cache(maxsize=64)
def _remembered(key: object) -> list[Answers]:
    return []


def method(n: int = JOURNEYS) -> Method:
    # One worker, since the page asks several things at once and stops each by its thread.
    return method_of(n, None, 0, 1)


def _parsed(rulebook: Rulebook, typed: Mapping[str, str]) -> dict[str, Any]:
    values, problems = {}, []
    for spelling, text in typed.items():
        try:
            name = pick("setting", spelling, rulebook.settings)
        except InputError as error:
            problems.append(Problem.saying(error, setting=spelling or " "))
            continue
        setting = rulebook.settings[name]
        if is_per_traveller(setting):
            text = re.sub(r"\s*[,;/]\s*|\s+", "/", text.strip(" ,;/"))
        try:
            if text.strip():
                values[name] = setting.parse(text)
        except InputError as error:
            problems.append(Problem.saying(f"{label_of(setting)}: {error}", setting=spelling))
    if problems:
        raise ProblemsError(problems)
    return values


def _scenario(rulebook: Rulebook, given: Mapping[str, Any]) -> Scenario:
    """A setting that another has replaced, as a route does the hexes, is left out."""
    try:
        return scenario_of(rulebook, given)
    except InputError as error:
        name, _, rest = str(error).partition(": ")
        if name not in rulebook.settings:
            raise
        rest = in_labels(rulebook, rest.partition("\n")[0]).replace(
            "with / between them", "in a list"
        )
        problem = Problem.saying(f"{label_of(rulebook.settings[name])}: {rest}", setting=name)
    if name in given:
        without = _scenario(rulebook, {key: given[key] for key in given if key != name})
        if name in unused_settings(without):
            return without
    raise ProblemsError([problem])
