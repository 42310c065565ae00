"""The notes from which a journey is told. They are compiled only when one is.

| Event | About | Values |
|---|---|---|
| "open", "close" | a rule's name, and whether its answer is used | |
| "statement", then "done" | a `Begun` | |
| "roll" | the dice as written, and the local that takes them | total |
| "draw" | a table | total, modifier, row |
| "take", then "close" | a table | row |
| "change" | a field's name | was, now |
| "say" | the words, with None for each value; and the locals among those | 0, 1, ... |
| "chose" | a choice, and whether it takes values | answer |
| "hush" | 1 before what is left out, and -1 after | |
| "step", "end" | the word for a round of the main loop | |
| "stop" | a fate | |

Each also has "who", if a traveller is in view, and "reword 0", ... for the system's rewordings.
"""

from collections.abc import Hashable

from simcore.compiler import ir, things
from simcore.compiler.ir import Term
from simcore.compiler.names import Names
from simcore.compiler.things import Mode, Scope, TypedValue
from simcore.compiler.watch import Begun, Shown
from simcore.syntax.ast import AssignStmt, IfStmt, NameExpr, Node, SayStmt, walk


class Telling(Names):
    def tell(self, scope: Scope, event: str, about: Hashable = None, **values: Term) -> None:
        if not self.watch.tells or scope.mode not in (Mode.RULE, Mode.EFFECT):
            return
        if scope.who is not None:
            values.setdefault("who", scope.who)
        still = scope.apart(0, is_still="nothing can be rolled here.", is_shipped=False)
        for place, (when, _) in enumerate(self.system.telling.rewordings):
            values[f"reword {place}"] = self.number(self.formula(when), still)
        scope.out.append(ir.Note(event, about, values))

    def tell_statement(self, node: Node, scope: Scope) -> None:
        if not self.watch.tells:
            return
        head, local = node.test if isinstance(node, IfStmt) else node, ""
        if isinstance(node, AssignStmt):
            head, name = node.amount, node.target.name
            local = name if node.sign == "let" or name in scope.sure | scope.maybe else ""
        is_loop = hasattr(node, "body")
        names = frozenset(n.name for n in walk(head) if isinstance(n, NameExpr) and not is_loop)
        self.tell(scope, "statement", Begun(names, local, isinstance(node, IfStmt)))

    def say(self, statement: SayStmt, scope: Scope) -> None:
        if not (self.watch.tells or self.is_checking):
            return
        still = scope.inner()
        still.is_still = "say only shows values. Put this in a local first, with let."
        nodes = [part for part in statement.parts if isinstance(part, Node)]
        shown = iter([self.thing(node, still) for node in nodes])
        parts: list[str | Shown] = []
        values: dict[str, Term] = {}
        for part in statement.parts:
            if isinstance(part, str):
                parts.append(part)
                continue
            thing = next(shown)
            parts.append(Shown(str(len(values)), self._labels(thing)))
            values[str(len(values))] = thing.parts[0] if thing.parts else 0
        names = frozenset(n.name for node in nodes for n in walk(node) if isinstance(n, NameExpr))
        scope.out += still.out
        self.tell(scope, "say", (tuple(parts), names), **values)

    def _labels(self, thing: TypedValue) -> tuple[tuple[int, str], ...]:
        among, tables = sorted(thing.kind.among), self.rulebook.tables
        if thing.kind.name == things.WORD:
            return tuple((self.word(word), word.replace("_", " ")) for word in among)
        if thing.kind.name == things.TABLE:
            return tuple((self.first_rows[name], name.replace("_", " ")) for name in among)
        return tuple(
            (self.first_rows[name] + place, row.result)
            for name in (among if thing.kind.name == things.RESULT else ())
            for place, row in enumerate(tables[name].rows)
        )
