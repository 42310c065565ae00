from simcore.compiler.passes import flatten
from simcore.compiler.passes.dead_code import eliminate_dead_code
from tests.compiler.passes.text import check


def test_two_sides_that_set_one_variable_become_one_select():
    check(
        [flatten],
        """
        x = 0
        def main():
            if a > 4:
                x = 1
            else:
                x = 7
        want(x)
        """,
        """
        x = 0
        def main():
            x = 1 if (a > 4) else 7
        want(x)
        """,
    )


def test_the_test_is_held_while_its_variables_change():
    check(
        [eliminate_dead_code, flatten],
        """
        x = 5
        y = 0
        def main():
            if x > 4:
                x = 1
                y += 2
        want(x, y)
        """,
        """
        x = 5
        y = 0
        def main():
            _test1 = x > 4
            x = 1 if _test1 else x
            y += 2 if _test1 else 0
        want(x, y)
        """,
    )


def test_a_branch_with_dice_stays():
    check(
        [flatten],
        """
        x = 0
        def main():
            if x > 4:
                x = roll(1, 6)
        want(x)
        """,
        """
        x = 0
        def main():
            if x > 4:
                x = roll(1, 6)
        want(x)
        """,
    )
