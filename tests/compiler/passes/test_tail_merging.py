from simcore.compiler.passes.tail_merging import merge_tails
from tests.compiler.passes.text import check


def test_both_sides_make_their_last_call_together():
    check(
        [merge_tails],
        """
        x = 0
        def main():
            if x > 0:
                hurt(by=2)
            else:
                hurt(by=x)
        def hurt():
            x += by
        want(x)
        """,
        """
        x = 0
        def main():
            if x > 0:
                _argument1 = 2
            else:
                _argument1 = x
            hurt(by=_argument1)
        def hurt():
            x += by
        want(x)
        """,
    )


def test_so_do_the_cases_of_a_switch():
    check(
        [merge_tails],
        """
        x = 0
        def main():
            match row:
                case 0:
                    hurt(by=2)
                case 1:
                    x = 0
                case 2:
                    hurt(by=5)
        def hurt():
            x += by
        want(x)
        """,
        """
        x = 0
        def main():
            match row:
                case 0:
                    pass
                case 1:
                    x = 0
                case 2:
                    pass
            if [1, 0, 1][row]:
                hurt(by=[2, 2, 5][row])
        def hurt():
            x += by
        want(x)
        """,
    )
