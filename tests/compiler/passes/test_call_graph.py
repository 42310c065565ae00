from simcore.compiler.passes.call_graph import analyse_calls
from tests.compiler.passes.text import read


def test_recursion_and_stopping_are_found_through_other_procedures():
    stage = read(
        """
        def main(): outer()
        def outer(): a()
        def a(): b()
        def b(): a(); stop()
        def plain(): pass
        want()
        """
    )
    analyse_calls(stage)
    assert [own.name for own in stage.procedures if own.is_recursive] == ["a", "b"]
    assert [own.name for own in stage.procedures if own.may_stop] == ["outer", "a", "b"]
