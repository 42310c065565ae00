"""The tables in a file of any kind that we read. `FILE#Heading#Column` picks one out."""

from collections.abc import Sequence
from pathlib import Path

from simcore.errors import InputError, canonical, quoted
from simcore.files import PathLike, read_bytes
from simcore.tables.decoding import decode
from simcore.tables.draft import Draft
from simcore.tables.house import parse_house_rules

_SPREADSHEETS = (".xlsx", ".xlsm", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".md", ".markdown", ".json", ".toml", *_SPREADSHEETS)


def split_choice(place: PathLike) -> tuple[str, list[str]]:
    """The file, and the names after its `#`. A file may have `#` in its own name."""
    parts = str(place).split("#")
    named = (
        n for n in range(len(parts), 0, -1) if Path("#".join(parts[:n])).suffix.lower() in SUFFIXES
    )
    cut = next(named, len(parts))
    return "#".join(parts[:cut]), parts[cut:]


def read_drafts(place: PathLike, column: str | None = None) -> list[Draft]:
    path, names = split_choice(place)
    return parse_drafts(read_bytes(path), path, [*names, *filter(None, [column])])


def parse_drafts(data: bytes, source: str, names: Sequence[str] = ()) -> list[Draft]:
    """Each of `names` is a heading or sheet to keep, or else a column to take results from."""
    drafts = _every_draft(data, source)
    if not drafts:
        raise InputError(
            f"{source}: no table was found. It needs a column of rolls, such as 1 or 3 to 5, and "
            "a column of results; or a numbered list."
        )
    for name in names:
        wanted = canonical(name)
        headed = [d for d in drafts if wanted in map(canonical, (d.name, *d.headings))]
        columned = [d.from_column(c) for d in drafts for c in d.columns if canonical(c) == wanted]
        if not (chosen := (headed if len(drafts) > 1 else []) or columned or headed):
            known = [n for d in drafts for n in ([d.name] if len(drafts) > 1 else [*d.columns])]
            raise InputError(
                f"{source} has no table or column called {quoted(name)}. "
                f"Choose from: {', '.join(known) or drafts[0].name}."
            )
        drafts = chosen
    return drafts


def only_draft(drafts: Sequence[Draft], replacing: str) -> Draft:
    """In a workbook or a house-rule file, the table with the right name is the one meant."""
    source = drafts[0].source
    if Path(source).suffix.lower() in (".toml", *_SPREADSHEETS):
        drafts = [draft for draft in drafts if canonical(draft.name) == replacing] or drafts
    if len(drafts) > 1:
        names = [draft.name for draft in drafts]
        told_apart = [
            d.name if names.count(d.name) == 1 else "#".join(d.headings[-2:] or [d.name])
            for d in drafts
        ]
        raise InputError(
            f"{source} holds {len(drafts)} tables. Say which: "
            + " or ".join(f'"{source}#{name}"' for name in told_apart[:12])
        )
    return drafts[0]


def _every_draft(data: bytes, source: str) -> list[Draft]:
    suffix = Path(source).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{source} is not a kind of file we read. Use {', '.join(SUFFIXES)}.")
    if suffix == ".toml":
        return list(parse_house_rules(data, source).tables)
    if suffix in _SPREADSHEETS:
        from simcore.tables.readers.spreadsheet import workbook_drafts

        return workbook_drafts(data, source)
    text = decode(data, source)
    if suffix == ".json":
        from simcore.tables.readers.foundry import foundry_drafts

        return foundry_drafts(text, source)
    from simcore.tables.readers.delimited import delimited_drafts

    if suffix in (".csv", ".tsv"):
        return delimited_drafts(text, source)
    from simcore.tables.readers.markdown import markdown_drafts

    drafts = markdown_drafts(text, source)
    return delimited_drafts(text, source) if suffix == ".txt" and not drafts else drafts
