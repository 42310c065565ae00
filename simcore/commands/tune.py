"""Which ranges hit my target?"""

import zlib
from pathlib import Path

from simcore.analysis.answers import Method
from simcore.analysis.summary import Estimate
from simcore.analysis.tuning import TOLERANCE, Target, parse_target, tuned
from simcore.commands.export import changed_tables, house_rules_text
from simcore.commands.figures import SURVIVORS, some_fail
from simcore.commands.house_rules import Rules, Tables, several
from simcore.commands.method import Count, Texts, method_of
from simcore.commands.request import Request, SystemName, request
from simcore.commands.result import Charts, Columns, Study, as_columns
from simcore.engine.settings import Number
from simcore.errors import InputError, located, pick
from simcore.files import PathLike, check_output, write_file
from simcore.plots.chart import Chart, panel
from simcore.views.blocks import Block, Heading, Listing, Words, when
from simcore.views.rounding import figure, interval, listed, percent

USUAL_N = 30_000


def tune(
    system: SystemName,
    *,
    retune: str | None = None,
    target: Texts = None,
    tolerance: float = TOLERANCE,
    out: PathLike | None = None,
    force: bool = False,
    n: Count | None = None,
    seed: Count = 0,
    rules: Rules = None,
    table: Tables = None,
    workers: Count | None = None,
    **settings: object,
) -> "Tuned":
    """Re-cut a table's ranges to hit the targets, and write the house-rule file `out` if given."""
    asked = request("tune", system, settings, rules, table)
    rulebook = asked.rulebook
    if not retune or not several(target):
        raise InputError(
            'say which table and what for, as in --retune events --target "mean(mishaps) = 0.8". '
            f"The tables are: {', '.join(rulebook.tables)}."
        )
    with located("tolerance"):
        tolerance = Number("tolerance", 0, "", high=1, whole=False).parse(tolerance)
    with located("target"):
        targets = [parse_target(rulebook, text, tolerance) for text in several(target)]
    name = pick("table", retune, rulebook.tables)
    if out:
        _check_replaceable(out, asked, force)
    asked = asked.also(retune=name, target=several(target))
    asked = asked.also(tolerance=tolerance) if tolerance != TOLERANCE else asked
    result = Tuned(asked, name, targets, method_of(USUAL_N, n, seed, workers))
    if out:
        write_file(out, _sealed(result.house_rules.encode()), asked.inputs)
        result.written_to = str(out)
    return result


def _sealed(text: bytes) -> bytes:
    """A first line that tells a later `tune` whether anyone has edited the file since."""
    return b"# tune may replace this file until you edit it (%08x).\n" % zlib.crc32(text) + text


def _check_replaceable(out: PathLike, asked: Request, force: bool) -> None:
    check_output(out, asked.inputs)
    if Path(out).suffix.lower() != ".toml":
        raise InputError(f"tune writes a house-rule file, so {out} must end in .toml.")
    old = Path(out).read_bytes() if Path(out).is_file() else b""
    if old and not force and old != _sealed(old.partition(b"\n")[2]):
        raise InputError(f"{out} may hold your own rules. Choose another name, or add --force.")


class Tuned(Study):
    def __init__(self, request: Request, name: str, targets: list[Target], method: Method) -> None:
        super().__init__(request.by(method))
        self._targets, self._name = targets, name
        self.tuning = tuned(request.scenario, name, targets, method.sampling)
        self.written_to = ""

    @property
    def reached(self) -> bool:
        """Whether every target holds on fresh dice."""
        after = self.tuning.after.figures
        return all(t.holds(f.value) for t, f in zip(self._targets, after, strict=True))

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with the tuned table, and any rules that were in force."""
        table = self.tuning.after.table
        rulebook = self.request.rulebook.with_table(table)
        tables = {t.name: t for t in [*changed_tables(rulebook), table]}.values()
        return house_rules_text(rulebook, tables, [f"Made by: {self.command}", self._verdict()])

    def _rows(self) -> list[tuple[str, str, float, str, float]]:
        old, new = self.tuning.before.table, self.tuning.after.table
        sides = zip(old.rows, old.chances().tolist(), new.rows, new.chances().tolist(), strict=True)
        return [(was.result, was.roll, then, row.roll, now) for was, then, row, now in sides]

    def columns(self) -> Columns:
        return as_columns(["result", "old_roll", "old_chance", "roll", "chance"], self._rows())

    @staticmethod
    def _is_share(target: Target) -> bool:
        return getattr(target.figure.formula.tree, "kind", "") == "chance"

    def _verdict(self) -> str:
        tuning, name = self.tuning, self._name
        pairs = list(zip(self._targets, tuning.after.figures, strict=True))
        got = listed([figure(value, self._is_share(target)) for target, value in pairs])
        if self.reached and tuning.after.table == tuning.before.table:
            return f"{name} hits the target as it is, with {got}, so nothing is changed."
        if self.reached:
            return (
                f"The target is reached, with {got} on fresh dice, by moving "
                f"{percent(tuning.moved)} of the chances in {name} from some rows to others."
            )
        if all(value.low <= target.high and value.high >= target.low for target, value in pairs):
            return (
                f"The target is all but reached: fresh dice give {got}, which is too close to call."
            )
        return f"The target cannot be reached by re-cutting {name}. The nearest found gives {got}."

    def blocks(self) -> list[Block]:
        before, after = self.tuning.before, self.tuning.after
        figures = [
            [t.text, figure(old, share), figure(new, share), interval(new, share)]
            for t, old, new in zip(self._targets, before.figures, after.figures, strict=True)
            for share in [self._is_share(t)]
        ]
        fails = some_fail(min(before.arrival, after.arrival))
        figures += when(fails, ["arrive", percent(before.arrival), percent(after.arrival), ""])
        ranges = [
            [result, was, percent(then, 1), roll, percent(now, 1)]
            for result, was, then, roll, now in self._rows()
        ]
        header = [
            self._name,
            f"was ({before.table.dice})",
            "chance",
            f"now ({after.table.dice})",
            "chance",
        ]
        fresh, tolerance = (
            self.tuning.confirmation,
            self.request.options.get("tolerance", TOLERANCE),
        )
        kept = (
            f"Use it with --rules {self.written_to}."
            if self.written_to
            else "To keep it, add --out tuned.toml."
        )
        return [
            Heading(self.request.subject),
            Words(f"{self._verdict()} {kept}"),
            Listing(header, ranges),
            Listing(["target", "before", "after", "95% interval"], figures),
            Words(
                f"A target with = is hit within {percent(tolerance)} of its value. Confirmed on "
                f"{fresh.n:,} journeys of seed {fresh.seed}, which the search never saw. "
                f"{SURVIVORS * fails}",
                quiet=True,
            ),
        ]

    def charts(self) -> Charts:
        return {"ranges": self._chart}

    def _chart(self) -> Chart:
        names = [f"{result} ({was} → {roll})" for result, was, _, roll, _ in self._rows()]
        sides = {"before": self.tuning.before, "after": self.tuning.after}
        bars = {key: Estimate(*[trial.table.chances()] * 3) for key, trial in sides.items()}
        drawn = panel("rankings.bars", names, bars, "chance, with no modifier", is_share=True)
        size = (7.0, 1.2 + 0.4 * len(names))
        return Chart(f"Tuning the {self._name} table", [drawn], size, caption=self._verdict())
