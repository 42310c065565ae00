"""Descriptions of the controls and editors, from which the page's JavaScript draws them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from simcore.errors import InputError, canonical, pick
from simcore.model.rulebook import Rulebook
from simcore.model.settings import (
    TRUTHS,
    Choice,
    Condition,
    Flag,
    Number,
    PerTraveller,
    RouteSetting,
    Setting,
    is_per_traveller,
    written,
)
from simcore.model.system import Policies, State
from simcore.prose import spaced, titled
from simcore.render.rounding import one_in, percent
from simcore.render.words import is_timed, value_words
from simcore.runtime.scenario import enabling_change
from simcore.systems import BUILT_IN, EXAMPLES
from simcore.tables.house import house_rules_from_text
from simcore.tables.table import Table
from simcore.web.panels import rendered
from simcore.web.rule_file import EditorTable, sheet_of, tallies_in, typed_sheet
from simcore.web.work import (
    DEADLINE,
    EditedGame,
    PlannedTrip,
    ProblemsError,
    default_aim,
    default_deadline,
    in_labels,
    label_of,
    rules_of,
    stretches_in,
    when_words,
)

_SHOWN_FIRST = 4
_FEWEST_STEPS, _LONGEST_SLIDER = 10, 100
#: A longer condition would be cut off in a drop-down list.
_LONGEST_OPTION = 16


@dataclass(frozen=True)
class Control:
    """page/types.js says what each part is."""

    name: str
    label: str
    help: str
    kind: str
    usual: str = ""
    blank: str = ""
    unit: str = ""
    group: str = ""
    main: bool = True
    staged: bool = False
    first_only: bool = False
    low: float = 0
    high: float = 0
    options: Sequence[tuple[str, str]] = ()
    example: str = ""
    names: str = ""
    spells_usual: bool = False
    terrain: Sequence[Sequence[tuple[str, str]]] = ()


def form(edited: EditedGame) -> dict[str, object]:
    """All the controls and editors. While the rules have a mistake, those as written give them."""
    base = book = edited.game.written
    problems = []
    try:
        book = edited.rulebook
    except ProblemsError as error:
        problems = [asdict(problem) for problem in error.problems]
    text, tallies = edited.work.text or "", ""
    with suppress(InputError):
        text = edited.text
        tallies = ", ".join(tallies_in(text))
    sheets = _as_typed(edited) if problems else _sheets_of(book)
    typed = (sheets or {}) | {name: sheet for name, sheet in edited.work.tables.items() if sheet}
    as_written, played = _sheets_of(base), typed if problems else sheets or {}
    has_house_rules = book is not base and not edited.game.is_whole
    parts = {
        "controls": [asdict(_control(setting, book, edited)) for setting in book.settings.values()],
        "deadline": asdict(_deadline(book, default_deadline(edited))),
        "is_timed": is_timed(book),
        "is_changed": bool(problems) or edited.is_changed,
        "is_whole": edited.game.is_whole,
        "text": text,
        "is_readable": sheets is not None,
        "sheets": {name: asdict(sheet) for name, sheet in typed.items()},
        "odds": {} if problems else {n: _odds(typed[n], table) for n, table in book.tables.items()},
        "edited": [name for name, sheet in played.items() if sheet != as_written.get(name)],
        "tallies": tallies,
        "written": {} if edited.game.is_whole else rules_of(base),
        "aim": default_aim(book),
        "own_game": None if problems else _own_game(edited),
        "credit": rendered("credit", credit=book.system.credit, has_house_rules=has_house_rules),
    }
    return {"form": parts, "problems": problems}


def _own_game(edited: EditedGame) -> dict[str, str] | None:
    """Text that was written over a game, and has another name, is a game of its own."""
    name = edited.rulebook.system.name
    if not edited.game.is_whole or name == edited.game.written.system.name:
        return None
    name = f"my {name}" if canonical(name) in (*BUILT_IN, *EXAMPLES) else name
    return {"name": name, "text": edited.credited_text}


def _sheets_of(book: Rulebook) -> dict[str, EditorTable]:
    return {name: sheet_of(table) for name, table in book.tables.items()}


def _as_typed(edited: EditedGame) -> dict[str, EditorTable] | None:
    """The tables of rules that have a mistake, or None if even their TOML cannot be read."""
    game, work = edited.game, edited.work
    try:
        house = house_rules_from_text(game.text if work.text is None else work.text, "")
    except InputError:
        return None
    sheets = _sheets_of(game.written)
    drafts = [draft for draft in house.tables if draft.name not in work.tables]
    if any(draft.problem for draft in drafts):
        return None
    # The editor has no cell for weights, so a table with them is hidden until the rules play.
    for draft in [draft for draft in drafts if draft.weighted]:
        drafts.remove(draft)
        sheets.pop(draft.name, None)
    return sheets | {draft.name: typed_sheet(draft, sheets.get(draft.name)) for draft in drafts}


def _odds(sheet: EditorTable, table: Table) -> list[str]:
    """Each row's chance, in the editor's order. The table itself sorts its rows by roll."""
    if table.dice is None:
        return []
    words = [f"{percent(chance, 1)} · {one_in(chance)}" for chance in table.chances().tolist()]
    if sheet == sheet_of(table):
        return words
    odds = [""] * len(sheet.rows)
    for row, said in zip(table.rows, words, strict=True):
        number = row.place.rpartition("row ")[2]
        if number.isdigit() and len(table.rows) == len(sheet.filled):
            odds[sheet.filled[int(number) - 1]] = said
    return odds


def _deadline(book: Rulebook, default: str) -> Control:
    unit = spaced(book.system.length)
    label = "Deadline" if is_timed(book) else "Target"
    return Control(DEADLINE, label, "", "number", default, default, unit)


def _control(setting: Setting, book: Rulebook, edited: EditedGame) -> Control:
    default = book.default_values[setting.name]
    mains = [s.name for s in book.settings.values() if s.main] or [*book.settings][:_SHOWN_FIRST]
    about = f"{in_labels(book, titled(setting.help)).rstrip('.')}." if setting.help else ""
    if is_per_traveller(setting):
        about += " Give one for all, or one each with commas between them."
    control = Control(
        setting.name,
        label_of(setting),
        about,
        "text",
        usual="" if default is None else written(default),
        blank=(spaced(setting.stand_in) or "none") if default is None else written(default),
        unit=setting.unit,
        staged=setting.staged,
        first_only=setting.name in book.system.stages.first_only,
        group=setting.group,
        main=setting.name in mains,
    )
    if isinstance(setting, Flag):
        return replace(control, kind="switch")
    if isinstance(setting, Choice) and not setting.per_traveller:
        return replace(control, kind="choice", options=_options(setting.choices))
    if isinstance(setting, Condition):
        return _policy_control(control, setting, book, setting.name in edited.card[0])
    if isinstance(setting, RouteSetting):
        return _route_control(control, setting, book)
    if isinstance(setting, Number) and not isinstance(setting, PerTraveller):
        low, high = setting.usual or (setting.low, setting.high)
        # A slider moves in whole steps, which is too coarse for a short range of decimals.
        has_steps = high > low and (setting.whole or high - low >= _FEWEST_STEPS)
        is_short = setting.usual is not None or high - low <= _LONGEST_SLIDER
        kind = (
            "slider"
            if control.main and default is not None and has_steps and is_short
            else "number"
        )
        return replace(control, kind=kind, low=low, high=high)
    return control


def _options(words: Iterable[str]) -> list[tuple[str, str]]:
    return [(word, titled(spaced(word))) for word in words]


def _policy_control(control: Control, choice: Condition, book: Rulebook, is_card: bool) -> Control:
    """A list of the fixed answers and of short conditions, with a box for any other formula."""
    advice, state = book.system.advice, [f for f in book.fields.values() if isinstance(f, State)]
    offered = advice.candidates.get(choice.name, ()) if isinstance(advice, Policies) else ()
    formulas = [text for text in map(written, offered) if choice.fixed_answer(text) is None]
    numbers = [f.name for f in state if not f.options and f.name in choice.names]
    example = f"{numbers[0]} > 2" if numbers else "1d6 > 2"
    if choice.options:
        first, last = choice.options.words[0], choice.options.words[-1]
        options, example = _options(choice.options.words), f"'{first}' if {example} else '{last}'"
    else:
        short = [text for text in formulas if len(text) <= _LONGEST_OPTION]
        options = [(text, when_words(text)) for text in ("false", "true", *short)]
    named = advice.names.items() if isinstance(advice, Policies) else ()
    labels = {text: titled(words) for (name, text), words in named if name == choice.name}
    options = list((dict(options) | labels).items())
    if is_unlisted := control.usual not in dict(options):
        options.append((control.usual, "By the card" if is_card else "The usual rule"))
    names = [*choice.takes, *(f.name for f in state if f.name in choice.names)]
    return replace(
        control,
        kind="formula" if choice.options else "condition",
        options=options,
        example=next(iter(formulas), example),
        names=", ".join(names),
        spells_usual=is_unlisted and not is_card,
    )


def _route_control(control: Control, route: RouteSetting, book: Rulebook) -> Control:
    """A builder of stretches. Each stretch can have one word from each group of terrain."""
    groups: dict[str, list[str]] = {}
    for word, (name, _) in route.words.items():
        groups.setdefault(name, []).append(word)
    unit = spaced(route.length)
    # A stretch that names none of a setting's options has its default, so that needs no word.
    unsaid = {
        word for word, (name, value) in route.words.items() if value == book.default_values[name]
    }
    terrain = [_options(words) for words in groups.values()]
    return replace(
        control,
        kind="route",
        main=True,
        help=f"For mixed terrain, give the {unit} of each stretch in order.",
        unit=unit,
        example=f"4 {spaced(next(iter(route.words), ''))}, 6 plain",
        names=route.length,
        terrain=[
            [("" if w in unsaid and some[1:] else w, text) for w, text in some] for some in terrain
        ],
    )


def typed_settings(edited: EditedGame) -> dict[str, object]:
    """What the visitor has set, in words for its chip, and each route as its stretches."""
    book, typed = edited.nearest_rulebook, edited.work.settings
    staged = (typed.get(name, written(book.default_values[name])) for name in book.staged)
    stages = max((text.count("/") + 1 for text in staged), default=1)
    chips = {
        name: _chip(book.settings[name], text, stages, book)
        for name, text in typed.items()
        if name in book.settings and text.strip()
    }
    routes = {}
    for name, setting in book.settings.items():
        if isinstance(setting, RouteSetting):
            text = typed.get(name, written(book.default_values[name] or ""))
            routes[name] = {
                "text": text,
                "stretches": stretches_in(setting, text),
                "total": _route_length(setting, text),
            }
    return {"chips": chips, "routes": routes}


def _route_length(setting: RouteSetting, text: str) -> str:
    lengths = [length for length, _ in stretches_in(setting, text)]
    is_known = lengths and all(length.isdecimal() and len(length) < 9 for length in lengths)
    return f"{sum(map(int, lengths)):,} {spaced(setting.length)}" if is_known else ""


def _chip(setting: Setting, text: str, stages: int, book: Rulebook) -> str:
    if isinstance(setting, RouteSetting):
        parts = [" ".join([n, *(words or ["plain"])]) for n, words in stretches_in(setting, text)]
        return ": ".join(filter(None, [_route_length(setting, text), spaced(", ".join(parts))]))
    if not setting.staged or stages == 1:
        return _value_words(setting, text)
    values = [_value_words(setting, part) for part in text.split("/")]
    if len(values) == 1 and setting.name in book.system.stages.first_only:
        return f"{values[0]} in stage 1"
    if len(set(values)) == 1:
        return f"{values[0]} in each of {stages} stages"
    return ", ".join(f"{value} in stage {n}" for n, value in enumerate(values, start=1))


def _value_words(setting: Setting, text: str) -> str:
    text = text.strip()
    truth = TRUTHS.get(text.lower())
    if not text or text.lower() == "none":
        return "none"
    if isinstance(setting, Condition) and not setting.options:
        return when_words(text if truth is None else written(truth)).lower()
    if isinstance(setting, Flag) and truth is not None:
        return value_words(truth)
    return f"{spaced(text).replace('/', ', ')} {setting.unit}".strip()


def switch_for(trip: PlannedTrip, name: str) -> dict[str, object]:
    """One change to another setting, after which this unused one has an effect."""
    settings = trip.rulebook.settings
    label = label_of(settings[pick("setting", name, settings)])
    if not (change := enabling_change(name, trip.scenario)):
        raise InputError(
            f"No one setting makes {label} count. Under Rules, see which rule reads it."
        )
    other, text = change
    setting = settings[other]
    text = "" if setting.default is None and text == written(None) else text
    said = f"{label_of(setting)} is now set to {_value_words(setting, text)}"
    return {"settings": {other: text}, "message": f"{said}, so {label} counts."}
