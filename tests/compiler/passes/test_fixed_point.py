import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore.compiler import passes
from simcore.compiler.passes.fixed_point import convert_to_fixed_point
from tests.compiler.games import played
from tests.compiler.passes.text import check


def test_halves_are_counted_as_whole_numbers():
    check(
        [convert_to_fixed_point],
        """
        real_left = 72
        def main():
            while real_left > 0.25:
                real_left += -0.5
        want(real_left)
        """,
        """
        real_left = 144
        def main():
            while (real_left * 2) > 1:
                real_left += -1
        want(real_left / 2)
        """,
    )


def test_a_denominator_that_keeps_growing_stays_floating():
    text = """
        real_left = 72
        def main():
            real_left = real_left / 2
        want(real_left)
        """
    check([convert_to_fixed_point], text, text)


LEAVES = st.sampled_from(["a", "b", "c", "1d4", "2", "0.5", "0.1", "1 / 3", "0.123456", "-1.25"])
FORMS = [
    "({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})", "({} / 4 + abs({}))",
    "({} // 0.5 + {} % 1.5)", "({} < {})", "({} == {})", "({} if 1d2 == 1 else {})",
    "(0.75 if {} else {})", "half({} + {})",
]  # fmt: skip
TERMS = st.recursive(
    LEAVES, lambda own: st.builds(str.format, st.sampled_from(FORMS), own, own), max_leaves=4
)
STATEMENTS = st.builds("{} {}".format, st.sampled_from(["a =", "a +=", "b =", "c -="]), TERMS)


@given(st.lists(STATEMENTS, min_size=1, max_size=4))
def test_it_changes_no_figure(lines):
    text = f"""
        settings.party = 2
        state.a = {{ start = 1.5, decimals = true }}
        state.b = {{ start = 0, min = -7.5, max = 9, decimals = true }}
        state.c = {{ start = 2, each = true, decimals = true }}
        metrics.x = "a + 3 * b + total(c)"
        rules."half(n)" = "return n / 2"
        rules.journey = '''\nfor each traveller by highest 1d2:\n  {"; ".join(lines)}\n'''
        """
    converted = played(text, n=30)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passes, "convert_to_fixed_point", lambda stage: None)
        patch.setattr("simcore.runtime.trip._known", {})
        assert played(text, n=30) == pytest.approx(converted, rel=1e-9, abs=1e-9)
