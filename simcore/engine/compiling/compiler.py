"""The whole compiler: rule text, with the phases of a system in Python among it."""

from collections.abc import Callable, Sequence
from functools import cached_property

from simcore.engine import code
from simcore.engine.code import CELL, Procedure, Term, Var
from simcore.engine.compiling.names import is_tally
from simcore.engine.compiling.procedures import ANSWER, Procedures
from simcore.engine.compiling.things import Scope
from simcore.engine.fields import FATE, Max, State
from simcore.engine.luck import site_of
from simcore.engine.procedure import JOURNEY, Phase, Repeat
from simcore.engine.settings import Condition
from simcore.engine.system import PARTY
from simcore.language.text import NOWHERE, Span, Text
from simcore.language.tree import Name, Node

#: What a phase in Python takes from a journey's allowance.
_PHASE_STEPS = 100


class Compiler(Procedures):
    def journey(self) -> code.Block:
        scope = Scope(self.main, [])
        if self.system.procedure:
            self._steps(self.system.procedure, scope)
            self._make_texts()
        else:
            rule = self.system.rules[JOURNEY]
            self.play(JOURNEY, [], Node(at=Span(rule.text, 0, 0)), scope, False)
        return scope.out

    def python(self, function: Callable[..., object], scope: Scope, used: bool) -> Term:
        target = self.temporary(scope) if used else ""
        site = site_of(getattr(function, "__name__", ""), len(scope.out), scope.site)
        state, tallies = self._fields
        maxima = frozenset(n for n, f in self.rulebook.fields.items() if isinstance(f, Max))
        scope.out.append(
            code.Python(
                function,
                scope.who,
                site,
                state,
                tallies,
                maxima,
                self._texts,
                self.given.cells,
                target,
            )
        )
        return Var(target)

    def _steps(self, steps: Sequence[Phase | Repeat], scope: Scope) -> None:
        for place, step in enumerate(steps):
            own = scope.apart(site_of("step", place, scope.site), out=[])
            if isinstance(step, Repeat):
                self._rounds(step, own)
            else:
                self.tell(own, "open", (getattr(step, "__name__", "rule"), False))
                self.python(step, own, used=False)
                self.tell(own, "close")
                if step in self.watch.after:
                    self.show("after", step, self.watch.then, NOWHERE, own)
            scope.out += own.out

    def _rounds(self, loop: Repeat, scope: Scope) -> None:
        name = loop.name or getattr(loop.steps[0], "__name__", "step")
        at = Span(Text(f"Repeat({name})", self.system.name), 0, len(name) + 8)
        before, body = scope.inner(), scope.inner()
        if loop.name:
            self.tell(body, "step", loop.name)
        self._steps(loop.steps, body)
        self.watch_round("start", loop.name, at, scope)
        self.watch_round("round", loop.name, at, body)
        steps = _PHASE_STEPS * (len(loop.steps) + 1)
        if loop.until:
            test = code.op("not", self.python(loop.until, before, used=True))
            scope.out.append(code.Loop(before.out, test, body.out, steps, at))
        else:
            times = (
                self.number(Name(loop.times, at=at), scope)
                if isinstance(loop.times, str)
                else loop.times
            )
            self.count_down(times or 0, body.out, steps, at, scope)
        if loop.name:
            self.tell(scope, "end", loop.name)

    @cached_property
    def _fields(self) -> tuple[code.Names, code.Names]:
        fields = self.rulebook.fields.values()
        state = [key for f in fields if isinstance(f, State) for key in self.keys(f, NOWHERE)]
        tallies = [key for f in fields if is_tally(f) for key in self.keys(f, NOWHERE)]
        return frozenset([*state, FATE, CELL]), frozenset(tallies)

    @cached_property
    def _texts(self) -> dict[tuple[str, str, bool], Procedure]:
        return {}

    def _make_texts(self) -> None:
        """Python can ask for any table's effects, and for any condition."""
        for for_one in (False, True)[: 1 + (PARTY in self.rulebook.settings)]:
            for name, table in self.rulebook.tables.items():
                self._texts["table", name, for_one] = self.effects(table, for_one, NOWHERE)
            for name, choice in self.rulebook.settings.items():
                if isinstance(choice, Condition):

                    def fill(scope: Scope, choice: Condition = choice) -> None:
                        answer = self.policy(choice, [], 0, scope)
                        scope.out.append(code.Set(code.local_key(ANSWER, scope.procedure), answer))

                    made = self.procedure(("choice", name), name, for_one, NOWHERE, fill)
                    self._texts["choice", name, for_one] = made.procedure
