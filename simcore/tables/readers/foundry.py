"""Foundry VTT RollTables, exported singly or as a pack with one on each line.

Up to version 12 a result has `text`; later, `name` and `description`.
"""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from math import gcd
from pathlib import PurePath
from typing import TypeAlias

from simcore.dice.distribution import plain_die
from simcore.dice.pools import MAX_SPAN
from simcore.errors import InputError, canonical, located, quoted
from simcore.tables.build import totals_in
from simcore.tables.notation import parse_range, read_dice, spans_of
from simcore.tables.table import Draft, DraftRow

_Fields: TypeAlias = Mapping[str, object]
_EXPORT = "In Foundry, right-click the table and choose Export Data."


def foundry_drafts(text: str, source: str) -> list[Draft]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not re.match(r"\s*\{.*\}[ \t]*(?:\n|$)", text) and not source.lower().endswith(".db"):
            raise InputError(f"{source} is not valid JSON: {error}.") from None
        return _pack(text, source)
    if isinstance(document, dict) and "results" not in document:
        document = document.get("tables") or document.get("entries") or document
    tables = document if isinstance(document, list) else [document]
    return [_draft(table, source) for table in tables]


def _pack(text: str, source: str) -> list[Draft]:
    """A pack is a log: a later line replaces, or deletes, an earlier one with its id."""
    drafts: dict[object, Draft] = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            table = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError) as error:
            problem = f"{source}, line {number} is not valid JSON: {error}."
            drafts[number] = Draft(f"line {number}", source=source, problem=problem)
            continue
        fields = table if isinstance(table, dict) else {}
        key = str(fields["_id"]) if "_id" in fields else number
        if fields.get("$$deleted"):
            drafts.pop(key, None)
        elif table is not None and "$$indexCreated" not in fields:
            drafts[key] = _draft(table, source)
    return list(drafts.values())


def _draft(table: object, source: str) -> Draft:
    fields = table if isinstance(table, dict) else {}
    blank = Draft(str(fields.get("name") or PurePath(source).stem), source=source)
    results = fields.get("results")
    if not isinstance(results, list) or not all(isinstance(r, dict) for r in results):
        why = f"is not a Foundry RollTable: it has no list of results. {_EXPORT}"
        return replace(blank, problem=f"{blank.place} {why}")
    try:
        draft = _without_drawn(_read(blank, fields, results), results)
    except InputError as error:
        return replace(blank, problem=str(error))
    return _as_deck(draft) if fields.get("replacement") is False else draft


def _read(blank: Draft, table: _Fields, results: Sequence[_Fields]) -> Draft:
    """`range` decides. With no formula, Foundry first sets the ranges by the weights."""
    formula = re.sub(r"\[[^\[\]]*\]", "", str(table.get("formula") or "")).strip()
    has_weights = any("weight" in result for result in results)
    rows = (
        DraftRow(
            _roll(result),
            _plain(result.get("name") or result.get("text") or result.get("description") or ""),
            effect=_text(result, "effect"),
            worth=_text(result, "worth"),
            weight=_text(result, "weight") or "1",
            place=f"{blank.place}, result {number}",
            values={canonical(key): _text(result, key) for key in result},
        )
        for number, result in enumerate(results, start=1)
    )
    return replace(
        blank,
        dice=re.sub(r"(?<=\d)x(?![\w<>=])", "!", formula) or None,
        rows=tuple(rows),
        has_effects=any("effect" in result for result in results),
        has_worths=any("worth" in result for result in results),
        weighted=(has_weights and not formula) or not any(map(_roll, results)),
        shares_rolls=True,
        columns=(),
    )


def _without_drawn(draft: Draft, results: Sequence[_Fields]) -> Draft:
    """Foundry rolls again on a result that is marked as drawn."""
    marks = list(zip(draft.rows, (result.get("drawn") is True for result in results), strict=True))
    left = [row for row, is_drawn in marks if not is_drawn]
    if len(left) == len(marks):
        return draft
    if not left:
        raise InputError(f"{draft.place}: every result is marked drawn. Reset it in Foundry.")
    names = quoted(", ".join(row.result.strip() for row, is_drawn in marks if is_drawn))
    note = f"{draft.place}: {names} is marked drawn, so the rest share its chance."
    rest = replace(draft, rows=tuple(left), notes=(note,))
    if draft.weighted:
        return replace(rest, dice=None)
    with located(draft.place):
        dice = read_dice(draft.dice or "")
        held = [totals_in(parse_range(row.roll), dice) for row, _ in marks]
    live = [totals for totals, (_, is_drawn) in zip(held, marks, strict=True) if not is_drawn]
    if len(set().union(*held)) < len(dice.totals) or not all(live):
        return draft  # a gap, or a result that cannot come up, which is refused as usual
    used = set().union(*live)
    ways = [count * (n in used) for n, count in enumerate(dice.ways)]
    common = gcd(*ways)
    tops = [0, *accumulate(count // common for count in ways)]
    if tops[-1] > MAX_SPAN:
        raise InputError(f"{draft.place}: {names} is marked drawn. Reset the table in Foundry.")
    rows = (
        replace(row, roll=f"{tops[totals.start] + 1} to {tops[totals.stop]}")
        for row, totals in zip(left, live, strict=True)
    )
    return replace(rest, dice=str(plain_die(tops[-1])), rows=tuple(rows))


def _as_deck(draft: Draft) -> Draft:
    """Foundry draws each result once, where a deck draws each face once."""
    spans = spans_of(row.roll for row in draft.rows)
    if draft.weighted:
        is_deck = all(row.weight == "1" for row in draft.rows)
    else:
        is_one_die = re.fullmatch(r"1?d\d+", (draft.dice or "d1").lower())
        is_deck = bool(is_one_die) and all(span.low == span.high for span in spans)
    if is_deck:
        return replace(draft, deck=True)
    why = "with replacement off, Foundry removes a whole result once it is drawn"
    return replace(draft, first_draw_only=why)


def _text(result: _Fields, key: str) -> str:
    return "" if result.get(key) is None else str(result[key])


def _roll(result: _Fields) -> str:
    ends = result.get("range") or [result.get("rangeL"), result.get("rangeH")]
    return " to ".join(
        str(end) for end in (ends if isinstance(ends, list) else [ends]) if end is not None
    )


def _plain(markup: object) -> str:
    """Text without its HTML tags, and with each link such as `@UUID[...]{Wolf}` as its label."""
    text = re.sub(r"@\w{1,20}\[[^\[\]]{0,200}\]\{([^{}]{0,200})\}", r"\1", str(markup))
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]{0,500}>", " ", text))
