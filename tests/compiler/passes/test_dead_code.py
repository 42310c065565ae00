from simcore.compiler.passes.dead_code import eliminate_dead_code
from tests.compiler.passes.text import check


def test_what_cannot_change_a_wanted_figure_goes():
    check(
        [eliminate_dead_code],
        """
        x = 0
        y = 0
        def main():
            t1 = roll(1, 6)
            if t1 > 3:
                y += t1
            x += 1
        want(x)
        """,
        """
        x = 0
        def main():
            x += 1
        want(x)
        """,
    )


def test_a_variable_that_only_feeds_itself_is_dead_but_the_loop_stays():
    check(
        [eliminate_dead_code],
        """
        x = 0
        y = 0
        def main():
            while x < 3:
                y = y * 2
                x += 1
        want(0)
        """,
        """
        x = 0
        def main():
            while x < 3:
                x += 1
        want(0)
        """,
    )


def test_unused_arguments_and_idle_calls_go():
    check(
        [eliminate_dead_code],
        """
        x = 0
        y = 0
        def main():
            both(a=1, b=2)
            idle()
        def both():
            x += a
            y += b
        def idle():
            y += 1
        want(x)
        """,
        """
        x = 0
        def main():
            both(a=1)
        def both():
            x += a
        want(x)
        """,
    )


def test_a_value_read_in_the_next_round_is_live():
    check(
        [eliminate_dead_code],
        """
        x = 0
        y = 0
        def main():
            while x < 9:
                x += y
                y = roll(1, 6)
        want(x)
        """,
        """
        x = 0
        y = 0
        def main():
            while x < 9:
                x += y
                y = roll(1, 6)
        want(x)
        """,
    )
