"""The text in a file's bytes."""

import re

from simcore.errors import InputError

_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1250", "cp1251", "cp932"),
]
_WORD = re.compile(rb"[A-Za-z\x80-\xff][\x40-\xff]*")
#: A few accents fit several encodings, of which this is by far the commonest.
_FAVOUR = {"Windows-1252": 1.2}


def decode(data: bytes, source: str) -> str:
    """Text whose lines all end in a plain newline."""
    import chardet

    # The library scores prose, and a table's figures and signs mislead it. UTF-16 has zeros.
    words = data if b"\0" in data else b" ".join(_WORD.findall(data))
    found = chardet.detect_all(
        words,
        ignore_threshold=True,
        max_bytes=len(words) + 1,
        include_encodings=_ENCODINGS,
    )
    best = max(found, key=lambda f: f["confidence"] * _FAVOUR.get(f["encoding"] or "", 1))
    if best["encoding"] is None:
        raise InputError(f"{source} is not a text file that can be read. Save it as UTF-8.")
    text = data.decode(best["encoding"], errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
