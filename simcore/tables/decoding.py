"""The text in a file's bytes."""

from simcore.errors import InputError

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp932"),
]


def decode(data: bytes, source: str) -> str:
    """Text whose lines all end in a plain newline."""
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if found["encoding"] is None:
        raise InputError(f"{source} is not a text file that can be read. Save it as UTF-8.")
    text = data.decode(found["encoding"], errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
