"""Finding a table in a grid of cells, however it is laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from simcore.errors import InputError, quoted
from simcore.tables.draft import MAX_ROWS, Draft, DraftRow
from simcore.tables.escaping import from_spreadsheet
from simcore.tables.ranges import looks_like_roll
from simcore.tables.readers.headers import dice_in, misspelt_role, role_of

MAX_COLUMNS = 200
_TOTALS = ("total", "totals", "sum")


@dataclass(frozen=True)
class Line:
    #: Where it is in the file: "row 3".
    place: str
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def grid_draft(lines: Sequence[Line], blank: Draft) -> Draft | None:
    """`blank` with the table that the lines hold, if they hold one."""
    lines = _trimmed(lines, blank)
    start = next((n for n, line in enumerate(lines) if len(line.filled) > 1), len(lines))
    if _is_sideways(lines[start:]):
        columns = zip_longest(*(line.cells for line in lines[start:]), fillvalue="")
        lines = [*lines[:start], *(Line(f"column {n}", c) for n, c in enumerate(columns, start=1))]
    found = _header_and_body(lines)
    if found is None:
        return None
    titles, header, body = found
    header, body = _stacked(header, body)
    roles = _roles(header, blank)
    named = [header[roles["roll"]]] if "roll" in roles and header else []
    hints = [*named, *(" ".join(line.cells) for line in reversed(titles)), *blank.headings[-1:]]
    dice = next(filter(None, map(dice_in, hints)), None)
    return _draft(replace(blank, dice=dice), header, roles, _rows_only(body, header, roles))


def _trimmed(lines: Sequence[Line], blank: Draft) -> list[Line]:
    """Without stray spaces, empty rows, and empty columns at the left."""
    tidy = [Line(line.place, [_tidy(cell) for cell in line.cells]) for line in lines]
    tidy = [line for line in tidy if line.filled]
    if len(tidy) > MAX_ROWS + 100 or any(len(line.filled) > MAX_COLUMNS for line in tidy):
        raise InputError(
            f"{blank.place} is too big. The limit is {MAX_ROWS:,} rows and {MAX_COLUMNS} columns."
        )
    wide = [line for line in tidy if len(line.filled) > 1]
    margin = min((line.cells.index(line.filled[0]) for line in wide), default=0)
    return [
        Line(line.place, line.cells[margin:] if any(line.cells[margin:]) else line.filled)
        for line in tidy
    ]


def _tidy(cell: str) -> str:
    return from_spreadsheet(cell.replace("\u200b", "").replace("\u00a0", " ").strip())


def _is_sideways(lines: Sequence[Line]) -> bool:
    if len(lines) < 2:
        return False
    first, *across = lines[0].filled
    is_rolls = len(across) > 1 and all(map(looks_like_roll, across))
    is_rolls = is_rolls or (role_of(first) == "roll" and looks_like_roll(across[0]))
    return is_rolls and not any(looks_like_roll(line.cells[0]) for line in lines[1:])


def _header_and_body(
    lines: Sequence[Line],
) -> tuple[Sequence[Line], Sequence[str], Sequence[Line]] | None:
    """The titles above the table, its header (empty if it has none), and its rows."""
    first_roll = None
    for n, line in enumerate(lines):
        if len(line.filled) < 2:
            continue
        if looks_like_roll(line.cells[0]):
            if first_roll is not None:
                break  # two rows of rolls, so the table has begun
            first_roll = n
        elif _is_header(line):
            # A title such as "Roll on this, when lost" can pass for a header. The real one follows.
            following = (m for m in range(n + 1, len(lines)) if len(lines[m].filled) > 1)
            after = lines[next(following, n)]
            if after is line or not _is_header(after) or any(map(looks_like_roll, after.filled)):
                return lines[:n], line.cells, lines[n + 1 :]
    if first_roll is None:
        return None
    above = lines[first_roll - 1] if first_roll else Line("", [])
    # A first row with a mistyped roll must be refused, not dropped as though it were a header.
    if len(above.filled) > 1 and above.cells[0][:1].isdigit():
        return lines[: first_roll - 1], [], lines[first_roll - 1 :]
    if any(above.cells[1:]):
        return lines[: first_roll - 1], ["roll", *above.cells[1:]], lines[first_roll:]
    return lines[:first_roll], [], lines[first_roll:]


def _is_header(line: Line) -> bool:
    return not {"roll", "weight", "low", "dice"}.isdisjoint(map(role_of, line.filled))


def _stacked(header: Sequence[str], body: Sequence[Line]) -> tuple[Sequence[str], Sequence[Line]]:
    """A table printed in halves, side by side, as one."""
    starts = [n for n, cell in enumerate(header) if cell == header[0] and role_of(cell) == "roll"]
    if len(starts) < 2:
        return header, body
    width = starts[1]
    parts = [Line(line.place, line.cells[n : n + width]) for n in starts for line in body]
    return header[:width], [line for line in parts if line.filled]


def _roles(header: Sequence[str], blank: Draft) -> dict[str, int]:
    roles: dict[str, int] = {} if header else {"roll": 0, "result": 1}
    for n, cell in enumerate(header):
        role = role_of(cell)
        if role in ("effect", "worth", "weight") and role in roles:
            raise InputError(f"{blank.place}: two columns are headed {role}. Keep one.")
        if role:
            roles.setdefault(role, n)
    for cell in header:
        if (meant := misspelt_role(cell)) and meant not in roles:
            raise InputError(f"{blank.place}: unknown column {quoted(cell)}. Did you mean {meant}?")
    if "roll" in roles or not {"low", "high"} <= roles.keys():
        roles = {role: n for role, n in roles.items() if role not in ("low", "high")}
        if "roll" not in roles and "weight" not in roles:
            roles["roll"] = roles.pop("dice", 0)
    return roles


def _rows_only(body: Sequence[Line], header: Sequence[str], roles: dict[str, int]) -> list[Line]:
    """Without repeated headers, notes on lines of their own, and a total."""

    def is_row(line: Line) -> bool:
        first = line.filled[0]
        sums = line.filled[:2] if "weight" in roles else [first]
        if line.cells == header or any(c.lower().rstrip(":") in _TOTALS for c in sums):
            return False
        if len(line.filled) > 1 or looks_like_roll(first):
            return True
        return not first.startswith("#") and roles.keys().isdisjoint({"roll", "low"})

    return list(filter(is_row, body))


def _draft(blank: Draft, header: Sequence[str], roles: dict[str, int], body: list[Line]) -> Draft:
    def cell(line: Line, column: int | None) -> str:
        return line.cells[column] if column is not None and column < len(line.cells) else ""

    others = [n for n, name in enumerate(header) if name and n not in roles.values()]
    # In a rulebook, a lone column headed Effect is the result in words.
    is_lone = not others and roles.keys() & {"result", "effect", "worth"} == {"effect"}
    if is_lone and not any("=" in cell(line, roles["effect"]) for line in body):
        roles["result"] = roles.pop("effect")
    unnamed = next(n for n in range(len(header) + 3) if n not in roles.values())
    result = roles.get("result", others[0] if others else unnamed)
    rows = []
    for line in body:
        place = f"{blank.place}, {line.place}"
        if header and any(line.cells[len(header) :]):
            raise InputError(
                f"{place}: there are more cells than headings. If a cell holds a comma or a "
                "semicolon, put it in double quotes."
            )
        parts = {role: cell(line, roles.get(role)) for role in ("effect", "worth", "weight")}
        ends = filter(None, (cell(line, roles.get(role)) for role in ("roll", "low", "high")))
        rows.append(DraftRow(" to ".join(ends), cell(line, result), place=place, **parts))
    dice = set(filter(None, (cell(line, roles.get("dice")) for line in body)))
    if len(dice) > 1:
        raise InputError(f"{blank.place}: the dice column names {len(dice)} rolls. Name just one.")
    choices = {result, *others} if header and result < len(header) else set()
    columns = {header[n]: tuple(cell(line, n) for line in body) for n in sorted(choices)}
    return replace(
        blank,
        dice=dice.pop() if dice else blank.dice,
        rows=tuple(rows),
        has_effects="effect" in roles,
        has_worths="worth" in roles,
        weighted="weight" in roles and roles.keys().isdisjoint({"roll", "low"}),
        columns=columns,
        notes=(
            f"{blank.place}: showing the column {header[result]}. With --column, or FILE#COLUMN, "
            f"you can choose from: {', '.join(columns)}.",
        )
        if len(columns) > 1 and "result" not in roles
        else (),
    )
