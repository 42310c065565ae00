from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore import InputError
from simcore.tables.notation import parse_range


@pytest.mark.parametrize(
    ("text", "span"),
    [
        *[(text, (3, 5)) for text in ("3-5", "3–5", "3 - 5", "3 to 5", "**3-5**", "3, 4, 5")],
        ("01-50", (1, 50)),
        ("86-00", (86, 100)),
        *[(text, (13, None)) for text in ("13+", "13 or more", ">=13", ">12")],
        *[(text, (None, 5)) for text in ("5-", "5 or less", "<=5", "≤ 5")],
        ("-2 to -1", (-2, -1)),
    ],
)
def test_ranges(text, span):
    assert parse_range(text) == span


@given(st.text("0123456789-–+<>=, toarles", max_size=10) | st.text(max_size=8))
def test_any_text_is_a_range_or_a_clear_refusal(text):
    with suppress(InputError):
        low, high = parse_range(text)
        assert low is None or high is None or low <= high
