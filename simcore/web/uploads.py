"""Laying a file, a rule or a play over a visitor's work. A file's name is never opened."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain, count

from simcore.compiler.loading import built_in
from simcore.errors import InputError, canonical, pick
from simcore.files import check_length, decode
from simcore.model.system import JOURNEY
from simcore.prose import listed, spaced
from simcore.questions.request import laid_over
from simcore.results.exported import changed_tables, house_rules_text
from simcore.systems import load_system
from simcore.tables import writers
from simcore.tables.build import build_table
from simcore.tables.house import house_rules_from_text
from simcore.tables.readers import parse_drafts, parse_rules
from simcore.tables.table import Draft, Table
from simcore.web import rule_file
from simcore.web.catalog import Catalog
from simcore.web.work import EditedGame, Work, rules_of, without_flags

_MOST_NOTES = 5
_BLANK_GAME = """\
# The things to count. The first is the journey's length.
tallies = ["days", "storms"]

[settings]
miles = { default = 60, min = 1, max = 1000, slider = [10, 100], main = true }

[state]
miles_left = { start = "miles" }

[rules]
journey = '''
each day while miles_left > 0:
    days += 1
    roll weather
'''

[tables.weather]
dice = "1d6"
rows = [
  { roll = "1", result = "Storm", effect = "storms += 1" },
  { roll = "2-6", result = "Fair", effect = "miles_left -= 12" },
]
"""


def upload(
    catalog: Catalog, edited: EditedGame, name: str, data: bytes, table: str
) -> dict[str, object]:
    check_length(data, name)
    written = edited.game.written
    if name.lower().endswith(".toml"):
        text = decode(data, name)
        return _as_game(catalog, text, name) or laid_on(edited, text, name)
    if table:
        return _tables(edited, name, data, table)
    book = laid_over(written, [parse_rules(data, name, written.tables)], None)
    return laid_on(edited, house_rules_text(book, changed_tables(book)), name) | {
        "notes": book.notes
    }


def _as_game(catalog: Catalog, text: str, source: str) -> dict[str, object] | None:
    """A file that stands on its own opens as a game, and is not laid over another."""
    house = house_rules_from_text(text, source)
    if house.system or ("rules", JOURNEY) not in rule_file.entries(text):
        return None
    try:
        name = built_in(load_system(house)).system.name
    except InputError:
        if "name" in house.sections:
            raise
        return None
    text, known = rule_file.with_name(text, name), catalog.get(name)
    if known and known.is_whole:
        return {"work": Work(name, known.edition, text=text).as_sent()}
    return {"work": Work(f"my {name}" if known else name, game=text).as_sent()}


def new_game(catalog: Catalog, name: str, example: str, taken: Sequence[str]) -> dict[str, object]:
    """A game of the visitor's own: the smallest that plays, or a copy of an example."""
    text = catalog[pick("example", example, catalog)].text if example else _BLANK_GAME
    name = name.strip() or f"my {spaced(example) or 'game'}"
    used = set(map(canonical, [*catalog, *taken]))
    numbered = chain([name], (f"{name} {number}" for number in count(2)))
    name = next(free for free in numbered if canonical(free) not in used)
    return {"work": Work(name, game=rule_file.renamed(text, name)).as_sent()}


def laid_on(edited: EditedGame, text: str, source: str) -> dict[str, object]:
    """Lay house rules over the present edits. Settings that they give defaults for are reset."""
    house = house_rules_from_text(text, source)
    # A typo elsewhere stays as it is, and is no reason to refuse this file.
    book = edited.nearest_rulebook
    notes = laid_over(replace(book, notes=()), [house], None).notes
    # With nothing under it, the file keeps its own comments and layout.
    is_alone = house.system and not rule_file.entries(edited.text)
    merged = (
        text if is_alone else rule_file.stacked(edited.text.strip() or edited.game.heading, text)
    )
    settings = {k: v for k, v in edited.work.settings.items() if k not in house.defaults_set}
    return {"work": _with_text(replace(edited.work, settings=settings), merged), "notes": notes}


def with_card(edited: EditedGame, card: str) -> dict[str, object]:
    """The card's choices become the rules' own, and its words are kept to show."""
    name, choices = edited.rulebook.system.name, json.loads(card)["choices"]
    text = writers.house_rules_text(name, [], {"choices": choices})
    work = replace(edited.work, card=card)
    return laid_on(EditedGame({edited.game.name: edited.game}, work), text, "the card")


def with_copy_of(edited: EditedGame, heading: str) -> dict[str, object]:
    """Copy one of the rules as written into the visitor's text, where they can change it."""
    rules = rules_of(edited.game.written)
    text = edited.text.strip() or edited.game.heading
    text = rule_file.with_rule(text, heading, rules[pick("rule", heading, rules)])
    return {"work": _with_text(edited.work, text)}


def _with_text(work: Work, text: str) -> dict[str, object]:
    """The work for the page, with all its edits now in this text."""
    return replace(work, text=text, tables={}, tallies=None).as_sent()


def _tables(edited: EditedGame, name: str, data: bytes, table: str) -> dict[str, object]:
    book = edited.nearest_rulebook
    old = edited.game.written.tables.get(table)
    found, refusals = [], []
    notes: list[str] = []
    for title, draft in _choices(parse_drafts(data, name)):
        completed, lacking = _completed(draft, book.tables.get(table))
        try:
            made, said = build_table(
                completed, old=old, takes_modifiers=table in book.modified_tables
            )
        except InputError as error:
            refusals.append(error)
            continue
        found.append({"name": title, "sheet": asdict(rule_file.sheet_of(made))})
        notes += [note for note in said if not (lacking and "column is empty" in note)]
        if lacking:
            notes.append(
                f"These rows came with no {listed(lacking)}. Those with the name of an old row "
                "have kept what it had. Fill in the others: until then they are blank or 0."
            )
    if not found:
        raise refusals[0]
    told = list(dict.fromkeys(without_flags(str(note)) for note in [*notes, *refusals]))
    is_only_table = len(found) == 1 and not refusals
    return {"found": found, "is_only_table": is_only_table, "notes": told[:_MOST_NOTES]}


def _completed(draft: Draft, old: Table | None) -> tuple[Draft, list[str]]:
    """The draft with every column of the table that it replaces, and the names of those added."""
    if not old:
        return draft, []
    columns = [column for column in old.columns if column not in (draft.columns or ())]
    lacks_effects = old.has_effects and not draft.has_effects
    lacks_worths = old.has_worths and not draft.has_worths
    by_result = {canonical(row["result"]): row for row in rule_file.sheet_of(old).rows}
    rows = []
    for row in draft.rows:
        same = by_result.get(canonical(row.result), {})
        values = {column: same.get(column, "0") for column in columns} | dict(row.values)
        effect = same.get("effect", "") if lacks_effects else row.effect
        worth = same.get("worth", "") if lacks_worths else row.worth
        rows.append(replace(row, effect=effect, worth=worth, values=values))
    completed = replace(
        draft,
        rows=tuple(rows),
        has_effects=draft.has_effects or lacks_effects,
        has_worths=draft.has_worths or lacks_worths,
        columns=(*old.columns, *(draft.columns or ())),
    )
    return completed, ["effects"] * lacks_effects + ["worths"] * lacks_worths + columns


def _choices(drafts: Sequence[Draft]) -> Iterator[tuple[str, Draft]]:
    """The tables to offer. One with several columns of results is offered once for each."""
    for draft in drafts:
        if len(draft.result_columns) > 1:
            yield from ((f"{draft.name}: {c}", draft.from_column(c)) for c in draft.result_columns)
        else:
            yield draft.name, draft
