"""What the page's controls and editors are made from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import (
    Choice,
    Condition,
    Flag,
    Number,
    PerTraveller,
    RouteSetting,
    Setting,
    written,
)
from simcore.model.system import Policies
from simcore.prose import spaced, titled
from simcore.render.rounding import one_in, percent
from simcore.render.words import is_timed
from simcore.tables.house import house_rules_from_text
from simcore.tables.table import Table
from simcore.web.panels import rendered
from simcore.web.rule_file import EditorTable, sheet_of, tallies_in, typed_sheet
from simcore.web.work import (
    DEADLINE,
    EditedGame,
    ProblemsError,
    in_labels,
    label_of,
    rules_of,
    usual_deadline,
    when_words,
)

_SHOWN_FIRST = 4
_LONGEST_SLIDER = 100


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


def form(edited: EditedGame) -> dict[str, object]:
    """While the rules have a mistake, the controls are those of the rules as written."""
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
    parts = {
        "controls": [asdict(_control(setting, book)) for setting in book.settings.values()],
        "deadline": asdict(_deadline(book)),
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
        "credit": rendered("credit", credit=book.system.credit),
    }
    return {"form": parts, "problems": problems}


def _sheets_of(book: Rulebook) -> dict[str, EditorTable]:
    return {name: sheet_of(table) for name, table in book.tables.items()}


def _as_typed(edited: EditedGame) -> dict[str, EditorTable] | None:
    """The tables of rules that cannot be played. None, if not even their text can be read."""
    game, work = edited.game, edited.work
    try:
        house = house_rules_from_text(game.text if work.text is None else work.text, "")
    except InputError:
        return None
    sheets = _sheets_of(game.written)
    drafts = [draft for draft in house.tables if draft.name not in work.tables]
    if any(draft.problem for draft in drafts):
        return None
    # Weights have no cell, so such a table is shown again when the mistake is mended.
    for draft in [draft for draft in drafts if draft.weighted]:
        drafts.remove(draft)
        sheets.pop(draft.name, None)
    return sheets | {draft.name: typed_sheet(draft, sheets.get(draft.name)) for draft in drafts}


def _odds(sheet: EditorTable, table: Table) -> list[str]:
    """In the order in which the rows were typed, which need not be the table's."""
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


def _deadline(book: Rulebook) -> Control:
    unit, usual = spaced(book.system.length), usual_deadline(book)
    label = "Deadline" if is_timed(book) else "Target"
    return Control(DEADLINE, label, "", "number", usual, usual, unit)


def _control(setting: Setting, book: Rulebook) -> Control:
    usual = book.usual[setting.name]
    mains = [s for s in book.settings.values() if s.main] or [*book.settings.values()][
        :_SHOWN_FIRST
    ]
    kind, low, high = "text", 0.0, 0.0
    options: list[tuple[str, str]] = []
    if isinstance(setting, Flag):
        kind = "switch"
    elif isinstance(setting, Choice) and not setting.per_traveller:
        kind, options = "choice", [(c, titled(spaced(c))) for c in setting.choices]
    elif isinstance(setting, Condition):
        advice = book.system.advice
        offered = advice.candidates.get(setting.name, ()) if isinstance(advice, Policies) else ()
        values = dict.fromkeys(map(written, [False, True, usual, *offered]))
        kind, options = "condition", [(value, when_words(value)) for value in values]
    elif isinstance(setting, Number) and not isinstance(setting, PerTraveller):
        low, high = setting.usual or (setting.low, setting.high)
        is_short = setting.whole and usual is not None and 0 < high - low <= _LONGEST_SLIDER
        kind = "slider" if is_short and setting in mains else "number"
    each = " One for all, or one each: 14, 12, 11." * isinstance(setting, PerTraveller)
    if isinstance(setting, RouteSetting):
        each = f" Write {setting.allowed}."
    return Control(
        setting.name,
        label_of(setting),
        (f"{in_labels(book, titled(setting.help)).rstrip('.')}." if setting.help else "") + each,
        kind,
        usual="" if usual is None else written(usual),
        blank=_blank(setting, book),
        unit=setting.unit,
        staged=setting.staged,
        first_only=setting.name in book.system.stages.first_only,
        group=setting.group,
        main=setting in mains,
        low=low,
        high=high,
        options=options,
    )


def _blank(setting: Setting, book: Rulebook) -> str:
    if (usual := book.usual[setting.name]) is not None:
        return written(usual)
    return spaced(setting.stand_in) or "none"
