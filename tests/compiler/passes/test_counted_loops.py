from simcore.compiler.passes.counted_loops import count_loops
from simcore.compiler.passes.dead_code import eliminate_dead_code
from tests.compiler.passes.text import check


def test_counting_up_to_a_fixed_bound_becomes_counting_down():
    check(
        [eliminate_dead_code, count_loops],
        """
        done = 2
        def main():
            t1 = roll(1, 6)
            while done < t1:
                done += 1
        want(done)
        """,
        """
        done = 2
        def main():
            t1 = roll(1, 6)
            _left_of_done = t1 - 2
            while _left_of_done > 0:  # counted by _left_of_done
                _left_of_done += -1
                done += 1
        want(done)
        """,
    )


def test_a_loop_that_counts_down_is_marked():
    check(
        [eliminate_dead_code, count_loops],
        """
        left = 5
        def main():
            while left > 0:
                left += -1
        want(left)
        """,
        """
        left = 5
        def main():
            while left > 0:  # counted by left
                left += -1
        want(left)
        """,
    )


def test_a_counter_or_a_bound_that_a_callee_moves_is_left_alone():
    check(
        [eliminate_dead_code, count_loops],
        """
        done = 0
        left = 5
        def main():
            while done < left:
                done += 1
                stray()
            while left > 0:
                left += -1
                stray()
        def stray():
            left += -2
        want(done)
        """,
        """
        done = 0
        left = 5
        def main():
            while done < left:
                done += 1
                stray()
            while left > 0:
                left += -1
                stray()
        def stray():
            left += -2
        want(done)
        """,
    )
