"""Reading one table's lines, by what each column is. No cell is passed over in silence."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from simcore.errors import InputError, canonical, located, quoted
from simcore.tables.build import USUAL_SIDES, infer_dice
from simcore.tables.notation import (
    dice_in,
    is_certainty,
    is_counted,
    is_in_order,
    looks_like_roll,
    misspelt_role,
    parse_number,
    parse_weight,
    role_of,
    spans_of,
    split_roll,
)
from simcore.tables.readers.blocks import (
    NOTHING,
    BrokenCell,
    GridRow,
    MergedCell,
    TableBlock,
)
from simcore.tables.readers.dice import with_dice, with_dice_from_afar
from simcore.tables.table import COLUMN_MARK, Draft, DraftRow

_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_FOOTNOTE = re.compile(r"[#*†]|//|(?:notes?|source)\b", re.I)
#: What is said of the whole table, in a column that repeats it.
_FACTS = ("dice", "table effect", "deck", "table")


def block_draft(block: TableBlock, blank: Draft, above: Sequence[str]) -> Draft:
    """`blank` with the table, or with the reason why it cannot be read."""
    try:
        return _ColumnReader(block, blank).draft(above)
    except InputError as error:
        # Its rolls still tell whether it carries on from the table before.
        rows = tuple(DraftRow(roll, "") for roll in block.cells(block.key[1]))
        return replace(blank, rows=rows, problem=str(error))


def with_lost_start(draft: Draft, line: str) -> Draft:
    """Rolls from 2 to 12 are no sign of 2d6 if the line above them may be a d12's first row."""
    spans = spans_of(row.roll for row in draft.rows)
    if not spans or not infer_dice(spans[0].low, spans[-1].high):
        return draft
    if spans[0].low == 0 or (spans[0].low == 1 and spans[-1].high not in (9, 99)):
        return draft
    unread = f"{draft.place}: {quoted(line)}, above the first row, may be a row with no roll"
    return draft if spans[0].low in (11, 111) else replace(draft, unread=draft.unread or unread)


def _is_number(cell: str) -> bool:
    try:
        parse_number(cell, "")
    except InputError:
        return False
    return True


class _ColumnReader:
    def __init__(self, block: TableBlock, blank: Draft) -> None:
        self.block, self.blank, self.header = block, blank, block.header
        self.notes: list[str] = []
        self.unread: list[str] = []
        self.roles = self._roles()
        self.is_weighted = block.key[0] == "weight"

    def draft(self, above: Sequence[str]) -> Draft:
        block, roles = self.block, self.roles
        if block.second_roll:
            first, second = (block.heading(n) for n in (block.key[1], block.second_roll))
            raise InputError(
                f"{self.blank.place}: it takes two rolls, {quoted(first)} and then "
                f"{quoted(second)}. Give the second roll a table of its own, or number the rows "
                "for one roll. If these are two tables, put their results in the first column."
            )
        body = self._rows_only()
        if why := self._why_no_rolls():
            return replace(self.blank, problem=f"{self.blank.place}: {why}", is_aside=True)
        results = self._result_columns(body)
        for line in body:
            self._check_cells(line, body, results)
        self._check_key(body, results)
        body = self._without_merged_rolls(body)
        names = [block.heading(n) or f"column {n + 1}" for n in results]
        if len(set(names)) > 1 and "result" not in roles:
            shown = f"the column {names[0]}" if block.heading(results[0]) else names[0]
            self.notes.append(
                f"{self.blank.place}: showing {shown}. With --column, or "
                f"FILE#COLUMN, you can choose from: {', '.join(names)}."
            )
        others = {
            canonical(block.heading(n).removesuffix(COLUMN_MARK)): n
            for n in results[1:]
            if block.heading(n)
        }
        numeric = [
            name
            for name, n in others.items()
            if name.isidentifier()
            and name not in ("roll", "result", "effect", "worth")
            and (block.heading(n).endswith(COLUMN_MARK) or not role_of(block.heading(n)))
            and all(_is_number(line.at(n)) for line in body)
        ]
        draft = replace(
            self.blank,
            rows=tuple(self._row(line, results[0], others) for line in body),
            columns=tuple(numeric),
            has_effects="effect" in roles,
            has_worths="worth" in roles,
            weighted=self.is_weighted,
            result_columns={
                name: tuple(line.at(n) for line in body)
                for name, n in zip(names, results, strict=True)
                if n == results[names.index(name)]
            },
            notes=tuple(self.notes[:3] + self.notes[3:][-1:]),
            unread=next(iter(self.unread), ""),
        )
        return self._with_facts(self._with_dice(draft, body, above), body)

    def _with_dice(self, draft: Draft, body: Sequence[GridRow], above: Sequence[str]) -> Draft:
        block, heading = self.block, self.block.heading(self.block.key[1])
        if self.is_weighted:
            if (
                any(canonical(h) in ("cost", "price") for h in self.header)
                and "result" not in self.roles
            ):
                why = (
                    f"{draft.place}: with its prices and weights, it is taken for a list of goods."
                )
                return replace(draft, problem=why, is_aside=True)
            return draft
        if self._fact("dice", body):
            return draft
        title = block.titles[-1] if block.titles else GridRow("", [])
        if self.header and not role_of(heading):
            # "Ace" may be the first row's roll, and no heading.
            if len(heading) <= 3 or len(title.filled) > 1:
                draft = with_lost_start(draft, " ".join(self.header).strip())
        elif not self.header and title.text and not block.body[0].is_apart:
            draft = with_lost_start(draft, title.text)
        draft = with_dice(draft, heading, [*above, *(line.text for line in block.titles)])
        others = [h for n, h in enumerate(self.header) if h and not block.holds_rolls(n)]
        draft = with_dice_from_afar(draft, others)
        is_one_of_several = heading == draft.name and block.holds_ranges(block.key[1])
        if is_counted(heading) and not (draft.dice or is_one_of_several):  # as Day beside Night
            doubt = f"its numbers are headed {quoted(heading)}, so they are not taken for rolls."
            return replace(draft, doubt=doubt, is_aside=True)
        return draft

    def _why_no_rolls(self) -> str:
        """Why it is some other kind of table, such as a price list, if it is."""
        block, column = self.block, self.block.key[1]
        if self.is_weighted or block.holds_rolls(column):
            return ""
        cells = [cell for line in block.body for cell in line.filled]
        dice = next((cell for cell in cells if dice_in(cell)), None)
        if role_of(block.heading(column)) and not (dice and dice in block.cells(column)):
            return ""
        why = "no column holds rolls, such as 1 or 3 to 5, or weights."
        return f"{why} {quoted(dice)} is dice, not a roll." if dice else why

    def _place(self, line: GridRow) -> str:
        return f"{self.blank.place}, {line.place}"

    def _roles(self) -> dict[str, int]:
        key, column = self.block.key
        roles = {key: column}
        wanted = {"result", "effect", "worth", *_FACTS, *(["high"] if key == "low" else [])}
        for n, heading in enumerate(self.header):
            role = role_of(heading)
            if isinstance(heading, BrokenCell):
                raise InputError(f"{self.blank.place}: {heading}")
            if n != column and role in ("effect", "worth", "weight") and role in roles:
                raise InputError(f"{self.blank.place}: two columns are headed {role}. Keep one.")
            if n != column and role in wanted and self._is_what_it_says(role, n):
                roles.setdefault(role, n)
        if key == "low":
            roles.setdefault("high", column + 1)
        for heading in self.header:
            if (meant := misspelt_role(heading)) and meant not in roles and not role_of(heading):
                raise InputError(
                    f"{self.blank.place}: unknown column {quoted(heading)}. Did you mean {meant}?"
                )
        return roles

    def _is_what_it_says(self, role: str, column: int) -> bool:
        """A rulebook's column headed Deck or Table lists decks or tables."""
        values = {cell.lower() for cell in self.block.cells(column) if cell}
        if role == "deck":
            return not values or not values.isdisjoint(_TRUTHS)
        return role != "table" or (len(values) == 1 and "result" in map(role_of, self.header))

    def _rows_only(self) -> list[GridRow]:
        """Without repeated headers, a total, and notes on lines of their own."""
        body = [line for line in self.block.body if line.filled != list(filter(None, self.header))]
        last = next((line for line in reversed(body) if len(line.filled) > 1), None)
        sums = [] if last is None else last.filled[: 2 if self.is_weighted else 1]
        if any(cell.lower().rstrip(":") in ("total", "totals", "sum") for cell in sums):
            body = [line for line in body if line is not last]
        rows = []
        is_past_end = False
        for line in body:
            rows += [line] if len(line.filled) > 1 else self._lone(line, is_past_end)
            is_past_end = is_past_end or line is last
        return rows

    def _lone(self, line: GridRow, is_past_end: bool) -> list[GridRow]:
        """A line of one cell is a row with no result, a row run together, or a note."""
        (text,), column = line.filled, self.block.key[1]
        place = self._place(line)
        if isinstance(text, BrokenCell) and not (is_past_end and line.is_apart):
            return [line]
        if line.at(column) and looks_like_roll(text) and not self.is_weighted:
            if len(line.cells) < len(self.header or "ab"):
                self.unread.append(f"{place}: {quoted(text)} has no cell for its result")
            return [line]
        is_footer = is_past_end and line.is_apart and " " in text and not text[0].isdigit()
        if not (is_footer or _FOOTNOTE.match(text)):
            if self.is_weighted or any(line.cells[:column]) or not line.at(column):
                return [line]
            if (parts := split_roll(text)) and column == 0 and self.block.width == 2:
                if not any(span.high in USUAL_SIDES for span in spans_of(parts[:1])):
                    self.unread.append(f"{place}: {quoted(text)} has lost a separator")
                self.notes.append(f"{place}: {quoted(text)} is read as a row for {parts[0]}.")
                return [replace(line, cells=parts)]
            if re.match(r"[-+<>≤≥=]* ?\d", text):
                raise InputError(
                    f"{place}: {quoted(text)} starts like a row, but is all one cell. "
                    "Put a separator after its roll."
                )
            self.unread.append(f"{place}: {quoted(text)} has no roll")
        self.notes.append(f"{place}: {quoted(text)} is taken as a note, not a row.")
        return []

    def _result_columns(self, body: Sequence[GridRow]) -> list[int]:
        """Those that could supply the results, first the one that does."""
        roles, block = self.roles, self.block
        free = [n for n in range(block.width) if n not in roles.values()]
        others = [n for n in free if block.heading(n) or not self.header]
        others.sort(key=lambda n: role_of(block.heading(n)) in ("number", "chance", "weight"))
        # In a rulebook, a lone column headed Effect is the result in words.
        is_lone = not others and roles.keys() & {"result", "effect", "worth"} == {"effect"}
        if is_lone and not any("=" in line.at(roles["effect"]) for line in body):
            roles["result"] = roles.pop("effect")
        if "result" in roles:
            return [roles["result"], *others]
        return others or [next((n for n in free if n > block.key[1]), block.width)]

    def _check_cells(self, line: GridRow, body: Sequence[GridRow], results: Sequence[int]) -> None:
        place, known = self._place(line), {*self.roles.values(), *results}
        for n, cell in enumerate(line.cells):
            is_read = (
                n in self.roles.values() or "result" not in self.roles or n >= len(self.header)
            )
            if isinstance(cell, BrokenCell) and is_read:
                raise InputError(f"{place}: {cell}")
        if self.header and any(line.cells[len(self.header) :]):
            raise InputError(
                f"{place}: there are more cells than headings. If a cell holds a comma or a "
                "semicolon, put it in double quotes."
            )
        stray = [c for n, c in enumerate(line.cells) if c and n not in known and n > min(known)]
        if stray and not isinstance(stray[0], BrokenCell):
            self.notes.append(f"{place}: {quoted(stray[0])} has no heading, so it is left out.")
            if any(map(looks_like_roll, stray)):
                self.unread.append(f"{place}: {quoted(stray[0])} has no heading")
        has_roll_inside = any(re.search(r"\d\+?$", cell) for cell in line.filled[1:-1])
        if not self.header and has_roll_inside and (len(body) == 1 or self._is_ragged):
            self.unread.append(f"{place}: this row may be two that have run together")
        if len(line.cells) < len(self.header) and self._short_rows == 1 and len(body) > 2:
            is_shifted = "effect" in self.roles and any("=" in cell for cell in line.cells)
            if is_shifted or self.is_weighted:
                raise InputError(
                    f"{place}: this row has fewer cells than the others, so they may have "
                    "shifted. Give it a cell, even an empty one, for each heading."
                )

    @cached_property
    def _is_ragged(self) -> bool:
        return len({len(line.cells) for line in self.block.body if len(line.filled) > 1}) > 1

    @cached_property
    def _short_rows(self) -> int:
        return sum(len(line.cells) < len(self.header) for line in self.block.body)

    def _check_key(self, body: Sequence[GridRow], results: Sequence[int]) -> None:
        """Look for signs that the numbers are not what they are taken for."""
        block, place = self.block, self.blank.place
        column = block.key[1]
        role, cells = role_of(block.heading(column)), [line.at(column) for line in body]
        run_on = [h for h in self.header if re.search(r"\d", h) and not dice_in(h)]
        if run_on and body and len(self.header) > max(len(line.cells) for line in body) > 1:
            raise InputError(
                f"{place}: the heading {quoted(run_on[0])} seems to run into the first row. "
                "Start that row on a new line."
            )
        if role == "chance" and self.is_weighted:
            with located(place):
                total = float(sum(map(parse_weight, cells)))
            if not is_certainty(cells):
                raise InputError(
                    f"{place}: the chances add up to {total:g}, not to 100% or 1. If they "
                    "are rolls or weights, head them roll or weight."
                )
        if role == "roll" or self.is_weighted:
            return
        for n in results:
            is_rival = role_of(block.heading(n)) in ("weight", "chance") or block.holds_ranges(n)
            if is_rival and not block.holds_ranges(column):
                name = block.heading(n) or f"column {n + 1}"
                self.unread.append(f"{place}: {quoted(name)} may be what gives the chances")
        spans = spans_of(cells)
        if not role and not is_in_order(spans) and all(s.low == s.high for s in spans):
            self.unread.append(f"{place}: its numbers are out of order, and may be weights")
        if not self.header and block.titles and "weight" in block.titles[-1].text.lower():
            self.unread.append(f"{place}: {quoted(block.titles[-1].text)} may head weights")

    def _without_merged_rolls(self, body: Sequence[GridRow]) -> list[GridRow]:
        """Lines that share one merged roll are one row."""
        rows: list[GridRow] = []
        for line in body:
            if not (rows and isinstance(line.at(self.block.key[1]), MergedCell)):
                rows.append(line)
                continue
            pairs = ((rows[-1].at(n), line.at(n)) for n in range(self.block.width))
            joined = [
                a if isinstance(b, MergedCell) else "; ".join(filter(None, (a, b)))
                for a, b in pairs
            ]
            rows[-1] = replace(rows[-1], cells=joined)
        return rows

    def _row(self, line: GridRow, result: int, others: Mapping[str, int]) -> DraftRow:
        cells = {role: line.at(self.roles.get(role)) for role in ("effect", "worth", "weight")}
        parts = {role: "" if cell in NOTHING else cell for role, cell in cells.items()}
        if self.is_weighted and not line.at(result):
            raise InputError(
                f"{self._place(line)}: {quoted(line.text)} needs a weight and a result."
            )
        ends = [line.at(self.roles[r]) for r in ("roll", "low", "high") if r in self.roles]
        if len(ends) == 2 and not all(ends) and any(ends):
            self.unread.append(f"{self._place(line)}: one end of the range is blank")
        values = {name: line.at(column) for name, column in others.items()}
        roll = " to ".join(filter(None, ends))
        return DraftRow(roll, line.at(result), place=self._place(line), values=values, **parts)

    def _fact(self, role: str, body: Sequence[GridRow]) -> str | None:
        if role not in self.roles:
            return None
        spelling = str if role == "table effect" else canonical
        values = {spelling(c): c for line in body if (c := line.at(self.roles[role]))}
        if len(values) > 1:
            first, second, *_ = map(quoted, values.values())
            raise InputError(
                f"{self.blank.place}: the {role} column has both {first} and {second}. It is for "
                "the whole table, so make every row the same, or fill in just one."
            )
        return next(iter(values.values()), "")

    def _with_facts(self, draft: Draft, body: Sequence[GridRow]) -> Draft:
        dice, effect, deck, name = (self._fact(role, body) for role in _FACTS)
        if deck and deck.lower() not in _TRUTHS:
            raise InputError(f"{draft.place}: deck is yes or no, not {quoted(deck)}.")
        return replace(
            draft,
            name=name or draft.name,
            dice=dice or draft.dice,
            effect=effect,
            deck=None if deck is None else _TRUTHS.get(deck.lower(), False),
        )
