from simcore.compiler.passes import flatten
from tests.compiler.passes.text import check


def test_arithmetic_is_inlined_and_dice_are_not():
    check(
        [flatten],
        """
        x = 0
        def main():
            hurt(by=2)
            fall()
        def hurt():
            x += by
        def fall():
            x = roll(1, 6)
        want(x)
        """,
        """
        x = 0
        def main():
            hurt.by = 2
            x += hurt.by
            fall()
        def fall():
            x = roll(1, 6)
        want(x)
        """,
    )
