"""The text in a file's bytes."""

from simcore.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def decode(data: bytes, source: str) -> str:
    """Text whose lines all end in a plain newline."""
    from charset_normalizer import from_bytes

    # The library scores prose, and a table full of signs can look better as Windows-1252 than as
    # the valid UTF-8 that it is.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    match = min(matches, key=lambda m: ("\0" in str(m), m.encoding != "utf_8"), default=None)
    if match is None or "\0" in str(match):
        raise InputError(f"{source} is not a text file that can be read. Save it as UTF-8.")
    return str(match).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
