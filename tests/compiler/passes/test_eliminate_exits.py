from simcore.compiler.passes.call_graph import analyse_calls
from simcore.compiler.passes.eliminate_exits import eliminate_exits
from tests.compiler.passes.text import check


def test_what_follows_a_return_is_guarded_by_a_flag():
    check(
        [analyse_calls, eliminate_exits],
        """
        x = 0
        def main():
            if a:
                if b:
                    return
            x += 1
        want(x)
        """,
        """
        x = 0
        def main():
            _returned = 0
            if a:
                if b:
                    _returned = 1
            if not _returned:
                x += 1
        want(x)
        """,
    )


def test_what_follows_a_side_that_always_returns_moves_to_the_other():
    check(
        [analyse_calls, eliminate_exits],
        """
        x = 0
        def main():
            if a:
                return
            x += 1
        want(x)
        """,
        """
        x = 0
        def main():
            _returned = 0
            if a:
                _returned = 1
            else:
                x += 1
        want(x)
        """,
    )


def test_a_stop_in_a_callee_ends_the_caller_s_loop():
    check(
        [analyse_calls, eliminate_exits],
        """
        x = 0
        def main():
            while x < 9:
                fall()
                x += 1
        def fall():
            _fate = 1
            stop()
        want(x)
        """,
        """
        x = 0
        def main():
            while (not _fate) and (x < 9):
                fall()
                if not _fate:
                    x += 1
        def fall():
            _fate = 1
        want(x)
        """,
    )
