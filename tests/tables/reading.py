import io
from fractions import Fraction

import openpyxl

from simcore.tables.build import build_table
from simcore.tables.readers import parse_drafts


def tables(name, content, *choices):
    data = content.encode() if isinstance(content, str) else content
    return [build_table(draft, for_odds=True)[0] for draft in parse_drafts(data, name, choices)]


def table(name, content, *choices):
    (only,) = tables(name, content, *choices)
    return only


def ways(made):
    """Each row's result, and the ways to throw it."""
    return [(row.result, round(chance * made.dice.all_ways)) for row, chance in made.odds()]


def chances(made):
    return [Fraction(count, made.dice.all_ways) for _, count in ways(made)]


def workbook(rows, *more_sheets, edit=None):
    book = openpyxl.Workbook()
    for sheet, cells in [(book.active, rows), *((book.create_sheet(n), c) for n, c in more_sheets)]:
        for row in cells:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(data := io.BytesIO())
    return data.getvalue()
