"""A visitor's work as the page sends it, the game and trip that it makes, and its mistakes."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache, partial
from textwrap import dedent
from typing import Any

from simcore.compiler.measure import Measure, chance
from simcore.errors import InputError, canonical, pick
from simcore.files import MAX_FILE_BYTES
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Number, RouteSetting, Setting, is_per_traveller, written
from simcore.model.system import PARTY
from simcore.prose import spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import Wanted, measure_of, method_of, wanted
from simcore.render.words import amount, is_timed, noun
from simcore.results.trip import Trip
from simcore.runtime.scenario import Scenario, Sweep, scenario_of, unused_settings
from simcore.stats.estimation import Method, answer
from simcore.web import rule_file
from simcore.web.catalog import Catalog, Game
from simcore.web.rule_file import CELLS, EditorTable

_AUTHOR = ("credit", "author")
#: What people call a stretch with no terrain, or put beside its length.
_FILLER = {"plain", "plains", "wilderness", "wild", "open", "normal", "of", "and", "hex", "x"}
_LONG_LIST = re.compile(r" Choose from: ([^.]{100,})\.")


@dataclass(frozen=True)
class Problem:
    """A mistake in the visitor's work, and its place on the page."""

    message: str
    #: The text at fault, with carets under it.
    marked: str = ""
    #: The names that would be right, if they are too many for the message.
    names: str = ""
    setting: str = ""
    #: These count from 1, and 0 means that it is in none.
    stage: int = 0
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
    """The message without its sentences about a command's options."""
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
    strings = {name: str(value) for name, value in sent.items() if name not in others}
    settings = {name: str(value) for name, value in sent["settings"].items()}
    tables = {name: sheet and _sheet_from(sheet) for name, sheet in sent["tables"].items()}
    return Work(settings=settings, tables=tables, **strings)


def _sheet_from(sent: Mapping[str, Any]) -> EditorTable:
    columns = tuple(map(str, sent.get("columns", ())))
    rows = [{cell: str(row.get(cell, "")) for cell in (*CELLS, *columns)} for row in sent["rows"]]
    return EditorTable(str(sent["dice"]), str(sent["effect"]), bool(sent["deck"]), rows, columns)


class EditedGame:
    """A game with a visitor's edits.

    The edits are written into one text, which is both played and downloaded, so the two agree.
    """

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
        # Taking a table out of a whole game would leave none, so its own is put back.
        tables = game.written.tables if game.is_whole else {}
        sheets = {
            name: sheet or (rule_file.sheet_of(tables[name]) if name in tables else None)
            for name, sheet in work.tables.items()
        }
        return rule_file.with_sheets(text, sheets, game.written.tables)

    @property
    def credited_text(self) -> str:
        """The text to play and download, in which a changed game is credited as changed."""
        return _credited(self.game, self.text)

    @cached_property
    def rulebook(self) -> Rulebook:
        try:
            return _rulebook(self.game, self.credited_text)
        except InputError as error:
            raise ProblemsError([self.placed(error)]) from None

    @property
    def nearest_rulebook(self) -> Rulebook:
        """The visitor's rules or, while those have a mistake, the rules as written."""
        try:
            return self.rulebook
        except InputError:
            return self.game.written

    @cached_property
    def card(self) -> tuple[dict[str, str], list[str]]:
        """The adopted card's choices and its lines, for as long as the rules still follow it."""
        defaults = {
            name: written(value) for name, value in self.nearest_rulebook.default_values.items()
        }
        with suppress(ValueError, LookupError, TypeError):
            card = json.loads(self.work.card or "")
            if (choices := dict(card["choices"])).items() <= defaults.items():
                return choices, list(map(str, card["lines"]))
        return {}, []

    @property
    def is_changed(self) -> bool:
        return self.rulebook is not self.game.written

    @property
    def needs_file(self) -> bool:
        """Whether a command line needs the visitor's rules saved beside it."""
        return self.is_changed or not self.game.named

    def unnamed(self, words: object) -> str:
        """A message without the rules' file name, which means nothing until they are downloaded."""
        return str(words).removeprefix(self.game.file_name).lstrip(":, ")

    def placed(self, error: InputError) -> Problem:
        """A mistake, with the line, table and row that the page marks."""
        message = self.unnamed(error)
        # Only a line of the visitor's own text can be marked.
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
def _credited(game: Game, text: str) -> str:
    if not game.is_whole or text == game.text:
        return text
    try:
        old, new = rule_file.entries(game.text), rule_file.entries(text)
    except InputError:
        return text
    has_same_author = old.get(_AUTHOR) and old.get(_AUTHOR) == new.get(_AUTHOR)
    return rule_file.with_changed_credit(text) if has_same_author and old != new else text


@lru_cache(maxsize=16)
def _rulebook(game: Game, text: str) -> Rulebook:
    return game.written if game.is_whole and text == game.text else game.rulebook_of(text)


@lru_cache(maxsize=4)
def _uploaded(name: str, text: str) -> Game:
    return Game(name, text=text, is_whole=True)


#: As many as `simcore run` plays, so that the page's figures are the command line's.
JOURNEYS = 100_000
_WEEK = 7
_TRUTH_WORDS = {"true": "yes", "false": "no"}
_DEADLINE = Number("deadline", None, "", low=-1_000_000, high=1_000_000, whole=False)


#: The name of the deadline's control. Its hyphen keeps it apart from any setting's.
DEADLINE = "by-when"


def default_deadline(edited: EditedGame) -> str:
    """A week, unless a built-in game's usual trip takes far longer. Blank stands for the median."""
    book, game = edited.nearest_rulebook, edited.game
    if book.system.length != "days":
        return ""
    if game.is_whole or game.written.system.length != "days":
        return str(_WEEK)
    median = _default_median(game.written, "days")
    return str(math.ceil(median) if 2 * _WEEK < median < math.inf else _WEEK)


def label_of(setting: Setting) -> str:
    return setting.label or titled(spaced(setting.name))


def in_labels(book: Rulebook, words: str) -> str:
    """With settings called what the page calls them, and no advice to use a command's options."""
    labels = {name: f'"{label_of(setting)}"' for name, setting in book.settings.items()}

    def labelled(found: re.Match[str]) -> str:
        name, _, value = found[0].partition("=")
        if name not in labels:
            return found[0]
        return labels[name] + (f" set to {spaced(_TRUTH_WORDS.get(value, value))}" if value else "")

    return re.sub(r"\b\w+=\w+|\b\w+_\w+", labelled, without_flags(words))


def rules_of(book: Rulebook) -> dict[str, str]:
    return {rule.heading: rule.text.words.strip("\n") for rule in book.system.rules.values()}


def default_aim(book: Rulebook) -> str:
    return "least" if book.system.length in book.system.more_is_better else "most"


def when_words(value: str) -> str:
    return {"true": "Always", "false": "Never"}.get(value, f"If {spaced(value)}")


class PlannedTrip:
    """The one trip that a visitor has set up, with its settings checked, and its deadline."""

    def __init__(self, edited: EditedGame) -> None:
        self.edited, self.rulebook = edited, edited.rulebook
        self.length = self.rulebook.system.length
        self.noun = noun(self.rulebook)
        self.is_timed = is_timed(self.rulebook)
        work = edited.work
        # A target that was typed with no aim is from a release that always meant "at most".
        aim = work.aim or ("most" if work.deadline.strip() else default_aim(self.rulebook))
        self.wants_least = aim == "least" and not self.is_timed
        #: By setting, what was assumed in fitting its list to the party.
        given, self.assumed = _fitted(self.rulebook, _parsed(self.rulebook, work.settings))
        self.scenario = _scenario(self.rulebook, given)

    @cached_property
    def deadline(self) -> float:
        typed = self.edited.work.deadline.strip() or default_deadline(self.edited)
        try:
            given = _DEADLINE.parse(typed)
        except InputError:
            problem = f"The deadline: '{typed[:40]}' is not a number of {spaced(self.length)}."
            raise ProblemsError([Problem(problem, setting=DEADLINE)]) from None
        if given is not None:
            return float(given)
        # The median of the usual trip. That of this trip would always give a chance of a half.
        game = self.edited.game
        is_in_catalog = self.edited.work.game is None and self.length in game.written.metrics
        book = game.written if is_in_catalog else self.rulebook
        median = _default_median(book, self.length)
        return round(median, 2) if math.isfinite(median) else 0

    @property
    def condition(self) -> str:
        return f"{self.length} {'>=' if self.wants_least else '<='} {self.deadline:.12g}"

    @property
    def card(self) -> list[str]:
        """The lines of the adopted card, unless a setting overrides one of its choices."""
        choices, lines = self.edited.card
        return [] if choices.keys() & self.scenario.given else lines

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


@lru_cache(maxsize=16)
def _default_median(book: Rulebook, metric: str) -> float:
    by_default = answer([scenario_of(book, {})], [measure_of(book, metric)], method(JOURNEYS // 10))
    return float(by_default.summary(metric).p50[0])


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
        text = _normalised(setting, text)
        try:
            if text.strip():
                values[name] = setting.parse(text)
        except InputError as error:
            stages = text.split("/") if setting.staged else []
            stage = _first_refused([partial(setting.parse, part) for part in stages])
            problems.append(_setting_problem(setting, str(error), stage, spelling))
    if problems:
        raise ProblemsError(problems)
    return values


def _normalised(setting: Setting, text: str) -> str:
    """A list or a route as the setting reads it, however it was typed."""
    if is_per_traveller(setting):
        return re.sub(r"\s*[,;/]\s*|\s+", "/", text.strip(" ,;/"))
    if isinstance(setting, RouteSetting) and text.strip().lower() != "none":
        return "/".join(
            (length or "0") + ":" * bool(words) + "+".join(words)
            for length, words in stretches_in(setting, text)
        )
    return text


def stretches_in(setting: RouteSetting, text: str) -> list[tuple[str, list[str]]]:
    """The length and terrain of each stretch of "4:road/6" or "4 road, 6 hexes", unchecked."""
    filler = (_FILLER | {setting.length}) - setting.words.keys()
    text = text.lower()
    for word in sorted(setting.words, key=len, reverse=True):
        text = text.replace(spaced(word), word)
    stretches = []
    for part in filter(str.strip, re.split("[,;/\n]", text)):
        tokens = re.findall(r"-?[\d.]+|[^\s:+]+", part)
        length = next((token for token in tokens if token[-1].isdigit()), "")
        if length:
            tokens.remove(length)
        stretches.append((length, [token for token in tokens if token not in filler]))
    return stretches


def _fitted(rulebook: Rulebook, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Each list for the travellers, cut or lengthened to the party's size, and words to say so."""
    party, fitted, assumed = (rulebook.default_values | given).get(PARTY), dict(given), {}
    for name, values in given.items():
        is_list = is_per_traveller(rulebook.settings[name]) and isinstance(values, tuple)
        if is_list and isinstance(party, int) and len(values) != party:
            fitted[name] = (values + values[-1:] * party)[:party]
            assumed[name] = (
                f"{label_of(rulebook.settings[name])} has {len(values)} values for a party of "
                f"{party}, so it is played as {', '.join(map(written, fitted[name]))}."
            )
    return fitted, assumed


def _first_refused(stages: Sequence[Callable[[], object]]) -> int:
    """The first of several stages that is refused on its own, counting from 1. 0 if none is."""
    for stage, attempt in enumerate(stages if len(stages) > 1 else [], start=1):
        try:
            attempt()
        except InputError:
            return stage
    return 0


def _setting_problem(setting: Setting, words: str, stage: int, spelling: str) -> Problem:
    where = label_of(setting) + f", stage {stage}" * bool(stage)
    if isinstance(setting, RouteSetting):  # its example and carets are of the command line's form
        words = re.sub(r", as in .*", ".", words.partition("\n")[0])
    return Problem.saying(f"{where}: {words}", setting=spelling, stage=stage)


def _stage_of(rulebook: Rulebook, given: Mapping[str, Any], stage: int) -> Scenario:
    staged = {n: v for n, v in given.items() if n in rulebook.staged and isinstance(v, tuple)}
    return scenario_of(rulebook, {**given, **{n: v[stage] for n, v in staged.items()}})


def _scenario(rulebook: Rulebook, given: Mapping[str, Any]) -> Scenario:
    """A refused setting is left out if it has no effect, as the hexes have none with a route."""
    try:
        return scenario_of(rulebook, given)
    except InputError as error:
        name, _, rest = str(error).partition(": ")
        if name not in rulebook.settings:
            raise
        counts = {len(given[n]) for n in rulebook.staged if isinstance(given.get(n), tuple)}
        stages = range(counts.pop() if len(counts) == 1 and name in rulebook.staged else 0)
        stage = _first_refused([partial(_stage_of, rulebook, given, n) for n in stages])
        words = in_labels(rulebook, rest.partition("\n")[0])
        problem = _setting_problem(rulebook.settings[name], words, stage, name)
    if name in given:
        without = _scenario(rulebook, {key: given[key] for key in given if key != name})
        if name in unused_settings(without):
            return without
    raise ProblemsError([problem])
