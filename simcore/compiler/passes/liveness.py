"""Which numbers may yet be read at each statement. Whatever only changes the others is dropped."""

from collections.abc import Sequence

from simcore.compiler import ir
from simcore.compiler.ir import LOCAL, NOTHING, Block, Names, Procedure, Statement
from simcore.compiler.procedures import ANSWER


def prune(procedures: Sequence[Procedure], main: Block, wanted: Names) -> Block:
    """Mark what is live everywhere, and drop the rest. `wanted` is read after `main`."""
    for procedure in procedures:
        procedure.live_in = procedure.live_out = NOTHING
        procedure.reads = procedure.sets = procedure.adds = NOTHING
        # An endless one must be refused whatever is asked.
        procedure.is_needed = procedure.is_recursive
    top = Procedure("", 0, 0, main, live_out=wanted)
    liveness = _Liveness()
    liveness.settle(top)
    for procedure in procedures:
        procedure.body = liveness.kept.get(procedure, [])
        _drop_within(procedure.body, liveness)
    _drop_within(liveness.kept[top], liveness)
    return liveness.kept[top]


def _drop_within(block: Block, liveness: "_Liveness") -> None:
    for statement in block:
        for inner in ir.blocks_in(statement):
            inner[:] = liveness.kept_blocks[id(inner)]
            _drop_within(inner, liveness)
        if isinstance(statement, ir.Call):
            statement.given = [p for p in statement.given if p[0] in statement.procedure.live_in]
            statement.taken = [pair for pair in statement.taken if pair[0] in statement.live]


class _Liveness:
    """A rule is live for all that any of its callers wants of it. Sets only grow, so this ends."""

    def __init__(self) -> None:
        self.kept: dict[Procedure, Block] = {}
        self.kept_blocks: dict[int, Block] = {}
        self._callers: dict[Procedure, dict[Procedure, None]] = {}
        self._open: list[Procedure] = []
        self._within: dict[ir.Loop, Names] = {}
        self._stale: dict[Procedure, None] = {}
        self._seen: set[tuple[Procedure, Procedure]] = set()

    def settle(self, top: Procedure) -> None:
        self._stale[top] = None
        while self._stale:
            self._analyse(self._stale.popitem()[0])

    def _analyse(self, own: Procedure) -> None:
        self._stale.pop(own, None)
        self._open.append(own)
        before = (own.live_in, own.reads, own.sets, own.adds, own.is_needed)
        self.kept[own], live = self._block(own.body, own.live_out)
        own.live_in |= live
        self._open.pop()
        if before != (own.live_in, own.reads, own.sets, own.adds, own.is_needed):
            callers = self._callers.get(own, {})
            self._stale |= {
                c: None for c in callers if c not in self._open[-1:] or self._is_shared(c, own)
            }

    def _is_shared(self, caller: Procedure, callee: Procedure) -> bool:
        """Whether the caller has already gone by an earlier view of the callee."""
        return (caller, callee) in self._seen

    def _block(self, block: Block, live: Names) -> tuple[Block, Names]:
        kept: Block = []
        for statement in reversed(block):
            statement.live = live
            before = self._statement(statement, live)
            if before is not None:
                kept.append(statement)
                live = before
        kept.reverse()
        self.kept_blocks[id(block)] = kept
        return kept, live

    def _reading(self, statement: Statement) -> Names:
        names = ir.reads(*ir.terms_in(statement))
        own = self._open[-1]
        if not names <= own.reads:
            own.reads |= names
        return names

    def _statement(self, statement: Statement, live: Names) -> Names | None:
        """What is live before it, or None if it can be dropped."""
        own = self._open[-1]
        match statement:
            case ir.Set() | ir.Put() | ir.Draw() | ir.Decide():
                targets = ir.targets_of(statement)
                if live.isdisjoint(targets):
                    return None
                how = getattr(statement, "how", "=")
                if how == "+":
                    own.adds = own.adds.union(targets)
                else:
                    own.sets = own.sets.union(targets)
                if how == "=" and not isinstance(statement, ir.Put):
                    live = live.difference(targets)
                return live | self._reading(statement)
            case ir.If() | ir.Switch():
                sides = [self._block(block, live) for block in ir.blocks_in(statement)]
                if not any(kept for kept, _ in sides):
                    return None
                before = self._reading(statement).union(*(names for _, names in sides))
                if isinstance(statement, ir.If):
                    statement.live_before = before
                return before
            case ir.Loop():
                return self._loop(statement, live)
            case ir.Call():
                return self._call(statement, live)
            case ir.Python():
                own.is_needed = True
                own.reads |= statement.state
                own.sets |= statement.state | {statement.target}
                live = (live - {statement.target}) | statement.state | self._reading(statement)
                # Twice, since any of them can follow any other.
                for text in [*statement.texts.values()] * 2:
                    answer = ir.local_key(ANSWER, text)
                    live |= _shared(self._played(text, _shared(live) | {answer}))
                statement.live_before = live
                return live
        own.is_needed = True
        return live | self._reading(statement)

    def _loop(self, loop: ir.Loop, live: Names) -> Names | None:
        tested = live | ir.reads(loop.test)
        # Going on from the last visit, or loops within loops would double the work at each depth.
        within = self._within.get(loop, NOTHING)
        while True:
            _, loop.live_before = self._block(loop.before, tested | within)
            kept, wider = self._block(loop.body, loop.live_before)
            if wider <= within:
                break
            within |= wider
        loop.live_within = self._within[loop] = within
        if loop.countdown and all(_is_counting(statement, loop) for statement in kept):
            return None
        self._open[-1].is_needed |= not loop.countdown
        self._reading(loop)
        return loop.live_before

    def _call(self, call: ir.Call, live: Names) -> Names | None:
        callee, own = call.procedure, self._open[-1]
        taken = [pair for pair in call.taken if pair[0] in live]
        shared = _shared(live)
        needs = self._played(callee, shared.union(theirs for _, theirs in taken))
        if not (taken or callee.is_needed) and shared.isdisjoint(callee.sets | callee.adds):
            return None
        given = ir.reads(*(term for name, term in call.given if name in callee.live_in))
        own.reads |= given
        own.sets = own.sets.union(ours for ours, _ in taken)
        return (live - shared).difference(ours for ours, _ in taken) | _shared(needs) | given

    def _played(self, callee: Procedure, live: Names) -> Names:
        """What must be live before a rule is played."""
        own = self._open[-1]
        self._callers.setdefault(callee, {})[own] = None
        if callee not in self.kept or not live <= callee.live_out or callee in self._stale:
            callee.live_out |= live
            if callee in self._open:
                self._stale[callee] = None
            else:
                self._analyse(callee)
        self._seen.add((own, callee))
        own.reads |= _shared(callee.reads)
        own.sets |= _shared(callee.sets)
        own.adds |= _shared(callee.adds)
        own.is_needed |= callee.is_needed
        return callee.live_in & (live | callee.reads)


def _is_counting(statement: Statement, loop: ir.Loop) -> bool:
    return isinstance(statement, ir.Set) and statement.target == loop.countdown


def _shared(names: Names) -> Names:
    return frozenset([name for name in names if LOCAL not in name])
