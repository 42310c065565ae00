from simcore.compiler.passes.merge_tallies import merge_tallies
from tests.compiler.passes.text import check


def test_tallies_wanted_only_as_a_sum_share_a_variable():
    check(
        [merge_tallies],
        """
        x = 0
        y = 0
        def main():
            x += 1
            y += 2
        want(x + y)
        """,
        """
        x = 0
        y = 0
        def main():
            x += 1
            x += 2
        want(x + y)
        """,
    )


def test_one_that_is_wanted_alone_or_read_keeps_its_own():
    check(
        [merge_tallies],
        """
        x = 0
        y = 0
        z = 0
        def main():
            x += 1
            y += z
            z += 3
        want(x + y + z, y)
        """,
        """
        x = 0
        y = 0
        z = 0
        def main():
            x += 1
            y += z
            z += 3
        want((x + y) + z, y)
        """,
    )
