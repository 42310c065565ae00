from simcore.compiler.passes import flatten
from tests.compiler.passes.text import check


def test_constant_additions_become_a_lookup():
    check(
        [flatten],
        """
        x = 0
        y = 0
        def main():
            match row:
                case 0:
                    x += 1
                case 1:
                    x += 2
                    y = roll(1, 6)
                case 2:
                    pass
        want(x, y)
        """,
        """
        x = 0
        y = 0
        def main():
            x += [1, 2, 0][row]
            if row == 1:
                y = roll(1, 6)
        want(x, y)
        """,
    )


def test_an_addition_is_not_moved_before_a_read():
    check(
        [flatten],
        """
        x = 0
        y = 0
        def main():
            match row:
                case 0:
                    y = roll(x, 6)
                    x += 1
                case 1:
                    x += 2
        want(x, y)
        """,
        """
        x = 0
        y = 0
        def main():
            x += [0, 2][row]
            if row == 0:
                y = roll(x, 6)
                x += 1
        want(x, y)
        """,
    )
