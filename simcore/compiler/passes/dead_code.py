"""Dead code elimination: whatever cannot change the figures that are wanted is dropped.

    t1 = roll(1, 6); herbs += t1
    days += 1                       =>   days += 1
    want(days)                           want(days)

It is a backward analysis of strongly live variables (Giegerich, Möncke and Wilhelm, 1981), across
procedures. The live sets are left on the statements, where the runtime uses them to forget columns.
"""

from collections.abc import Callable
from typing import Any

from simcore.compiler import ir
from simcore.compiler.ir import (
    GLOBALS,
    NOTHING,
    Block,
    Procedure,
    Stage,
    Statement,
    Symbols,
    Update,
)

_SET, _ADD = Update.SET, Update.ADD


def eliminate_dead_code(stage: Stage, is_warm: bool = False) -> None:
    """With `is_warm`, whatever the last analysis found live still is, which halves the work."""
    for procedure in stage.procedures:
        procedure.live_in = NOTHING
        procedure.live_out = procedure.live_out if is_warm else NOTHING
        procedure.reads = procedure.sets = procedure.adds = NOTHING
        procedure.has_side_effects = procedure.is_recursive  # an endless one is always refused
    wanted = ir.reads(*stage.terms.values()) | stage.carried | {ir.FATE, ir.STEPS}
    whole = Procedure("", 0, 0, [*stage.start, *stage.body], live_out=wanted)
    liveness = _Liveness(is_warm)
    liveness.solve(whole)
    for procedure in (whole, *stage.procedures):
        liveness.sweep(procedure.body)
    starting = set(stage.start)
    stage.start = [statement for statement in whole.body if statement in starting]
    stage.main.body = whole.body[len(stage.start) :]


class _Liveness:
    """A worklist algorithm. What is live after a procedure is what is live after any call of it.

    The sets only grow, so it comes to a fixed point.
    """

    def __init__(self, is_warm: bool) -> None:
        self._is_warm = is_warm
        #: The statements to keep, by the `id` of their block.
        self._kept: dict[int, Block] = {}
        self._callers: dict[Procedure, dict[Procedure, None]] = {}
        self._stack: list[Procedure] = []
        self._worklist: dict[Procedure, None] = {}
        self._live_in_body: dict[ir.Loop, Symbols] = {}

    def solve(self, top: Procedure) -> None:
        self._worklist[top] = None
        while self._worklist:
            self._analyse(self._worklist.popitem()[0])

    def sweep(self, block: Block) -> None:
        """Drop what was found to be dead."""
        block[:] = self._kept.get(id(block), [])
        for statement in block:
            for inner in statement.blocks():
                self.sweep(inner)
            if isinstance(statement, ir.Call):
                needed = statement.procedure.live_in
                statement.arguments = [pair for pair in statement.arguments if pair[0] in needed]
                statement.results = [
                    pair for pair in statement.results if pair[0] in statement.live
                ]

    def _analyse(self, procedure: Procedure) -> None:
        self._worklist.pop(procedure, None)
        self._stack.append(procedure)
        before = _summary(procedure)
        live = self._block(procedure.body, procedure.live_out)[1]
        procedure.live_in |= live
        self._stack.pop()
        if before != _summary(procedure):
            self._worklist |= self._callers.get(procedure, {})

    def _block(self, block: Block, live: Symbols) -> tuple[Block, Symbols]:
        """The statements to keep, and what is live before them."""
        kept: Block = []
        for statement in reversed(block):
            statement.live = live
            before = _TRANSFERS[type(statement)](self, statement, live)
            if before is not None:
                kept.append(statement)
                live = before
        kept.reverse()
        self._kept[id(block)] = kept
        return kept, live

    def _read(self, statement: Statement) -> Symbols:
        symbols, procedure = ir.reads(*statement.terms()), self._stack[-1]
        if not symbols <= procedure.reads:
            procedure.reads |= symbols
        return symbols

    # The transfer functions. Each gives what is live before a statement, or None if it is dead.

    def _assign(self, statement: ir.Assign, live: Symbols) -> Symbols | None:
        target, value, procedure = statement.target, statement.value, self._stack[-1]
        if target not in live:
            return None
        if statement.update is _ADD:
            if target not in procedure.adds:
                procedure.adds |= {target}
        elif target not in procedure.sets:
            procedure.sets |= {target}
        if statement.update is _SET:
            live -= {target}
        if not isinstance(value, ir.Expr):
            return live
        if not value.reads <= procedure.reads:
            procedure.reads |= value.reads
        return live if value.reads <= live else live | value.reads

    def _write(self, statement: Statement, live: Symbols) -> Symbols | None:
        targets, procedure = statement.writes(), self._stack[-1]
        if live.isdisjoint(targets):
            return None
        update, read = ir.update_of(statement), self._read(statement)
        if update is _ADD:
            if not procedure.adds.issuperset(targets):
                procedure.adds = procedure.adds.union(targets)
        elif not procedure.sets.issuperset(targets):
            procedure.sets = procedure.sets.union(targets)
        if not isinstance(statement, ir.AssignAt):
            live = live.difference(targets)
        return live if read <= live else live | read

    def _branch(self, statement: ir.If | ir.Switch, live: Symbols) -> Symbols | None:
        is_needed, before = False, NOTHING
        for block in statement.blocks():
            kept, needs = self._block(block, live)
            is_needed |= bool(kept)
            if not needs <= before:
                before = before | needs if before else needs
        if not is_needed:
            return None
        before |= self._read(statement)
        if isinstance(statement, ir.If):
            statement.live_before = before
        return before

    def _note(self, statement: ir.Note, live: Symbols) -> Symbols:
        self._stack[-1].has_side_effects = True
        return live | self._read(statement)

    def _loop(self, loop: ir.Loop, live: Symbols) -> Symbols | None:
        tested = live | ir.reads(loop.test)
        # Going on from the last visit, or loops within loops would double the work at each depth.
        within = self._live_in_body.get(loop, loop.live_within if self._is_warm else NOTHING)
        while True:
            _, loop.live_before = self._block(loop.before, tested | within)
            kept, wider = self._block(loop.body, loop.live_before)
            if wider <= within:
                break
            within |= wider
        loop.live_within = self._live_in_body[loop] = within
        only_counts = all(isinstance(s, ir.Assign) and s.target is loop.countdown for s in kept)
        if loop.countdown and only_counts and loop.countdown not in live:
            return None
        self._stack[-1].has_side_effects |= not loop.countdown
        self._read(loop)
        return loop.live_before

    def _call(self, call: ir.Call, live: Symbols) -> Symbols | None:
        callee, caller = call.procedure, self._stack[-1]
        results = {target: source for target, source in call.results if target in live}
        shared = live & GLOBALS
        needed = self._live_before(callee, shared.union(results.values()))
        is_wanted = results or callee.has_side_effects
        if not is_wanted and shared.isdisjoint(callee.sets) and shared.isdisjoint(callee.adds):
            return None
        passed = ir.reads(
            *(term for parameter, term in call.arguments if parameter in callee.live_in)
        )
        caller.reads |= passed
        caller.sets = caller.sets.union(results)
        return (live - shared).difference(results) | (needed & GLOBALS) | passed

    def _python(self, statement: ir.Python, live: Symbols) -> Symbols:
        procedure = self._stack[-1]
        procedure.has_side_effects = True
        procedure.reads |= statement.state
        procedure.sets = procedure.sets.union(statement.writes())
        live = (live - {statement.target}) | statement.state | self._read(statement)
        for callee in [*statement.callees()] * 2:  # twice, since any can follow any other
            live |= self._live_before(callee, live & GLOBALS | {ir.answer_of(callee)}) & GLOBALS
        statement.live_before = live
        return live

    def _live_before(self, callee: Procedure, live: Symbols) -> Symbols:
        """What must be live before a call, given what is live after it."""
        caller = self._stack[-1]
        is_new = id(callee.body) not in self._kept
        if is_new or not live <= callee.live_out or callee in self._worklist:
            callee.live_out |= live
            if callee in self._stack:
                self._worklist[callee] = None
            else:
                self._analyse(callee)
        self._callers.setdefault(callee, {})[caller] = None
        caller.reads |= callee.reads & GLOBALS
        caller.sets |= callee.sets & GLOBALS
        caller.adds |= callee.adds & GLOBALS
        caller.has_side_effects |= callee.has_side_effects
        return callee.live_in & (live | callee.reads)


_TRANSFERS: dict[type, Callable[[_Liveness, Any, Symbols], Symbols | None]] = {
    ir.Assign: _Liveness._assign,
    **dict.fromkeys((ir.AssignAt, ir.Draw, ir.Decide), _Liveness._write),
    **dict.fromkeys((ir.If, ir.Switch), _Liveness._branch),
    ir.Loop: _Liveness._loop,
    ir.Call: _Liveness._call,
    ir.Python: _Liveness._python,
    ir.Note: _Liveness._note,
}


def _summary(procedure: Procedure) -> object:
    """All that a caller's analysis rests on."""
    effects = procedure.reads, procedure.sets, procedure.adds, procedure.has_side_effects
    return procedure.live_in, effects
