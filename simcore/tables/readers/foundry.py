"""Foundry VTT RollTable exports. Up to version 12 a result has `text`; later, `name` and
`description`. A result's `range` decides, and its `weight` only where no result has one."""

import html
import json
import re
from pathlib import PurePath
from typing import Any

from simcore.errors import InputError
from simcore.tables.draft import Draft, DraftRow


def foundry_drafts(text: str, source: str) -> list[Draft]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from None
    tables = document if isinstance(document, list) else [document]
    for table in tables:
        results = table.get("results") if isinstance(table, dict) else None
        if not isinstance(results, list) or not all(isinstance(r, dict) for r in results):
            raise InputError(
                f"{source} is not a Foundry RollTable: it has no list of results. In Foundry, "
                "right-click the table and choose Export Data."
            )
    return [_draft(table, source) for table in tables]


def _draft(table: dict[str, Any], source: str) -> Draft:
    results = table["results"]
    weighted = not any(map(_roll, results))
    name = str(table.get("name") or PurePath(source).stem)
    rows = tuple(
        DraftRow(
            _roll(result),
            _plain(result.get("name") or result.get("text") or result.get("description") or ""),
            effect=str(result.get("effect", "")),
            worth=str(result.get("worth", "")),
            weight=str(result.get("weight", 1)),
            place=f"{source}, table {name}, result {number}",
        )
        for number, result in enumerate(results, start=1)
    )
    return Draft(
        name,
        None if weighted else str(table.get("formula") or "") or None,
        rows,
        has_effects=any("effect" in result for result in results),
        has_worths=any("worth" in result for result in results),
        source=source,
        weighted=weighted,
    )


def _roll(result: dict[str, Any]) -> str:
    ends = result.get("range") or [result.get("rangeL"), result.get("rangeH")]
    ends = ends if isinstance(ends, list) else [ends]
    return " to ".join(str(end) for end in ends if end is not None)


def _plain(markup: object) -> str:
    """Text without its HTML tags, and with each link such as `@UUID[...]{Wolf}` as its label."""
    text = re.sub(r"@\w{1,20}\[[^\[\]]{0,200}\]\{([^{}]{0,200})\}", r"\1", str(markup))
    return html.unescape(re.sub(r"</?[a-zA-Z][^<>]{0,500}>", " ", text))
