import csv
import io
import math
from functools import cache
from pathlib import Path

from click.testing import CliRunner

from simcore.cli.commands import cli
from simcore.compiler.check import Query
from simcore.compiler.loading import built_in
from simcore.compiler.measure import FATES, Measure, metric
from simcore.compiler.watch import Watch, Watcher
from simcore.errors import InputError
from simcore.model.system import Max, State, Sum
from simcore.questions.request import request
from simcore.runtime.batch import odds_by_row
from simcore.runtime.runner import play_block
from simcore.runtime.scenario import scenario_of
from simcore.syntax.parser import parse_formula
from simcore.systems import load_system
from simcore.tables.house import house_rules_from_text

ROOT = Path(__file__).parent.parent
WORD_LADDER = """
name = "climb"
tallies = ["falls"]
[settings.ground]
default = "soft"
staged = true
options = { soft = { risk = 0 }, rough = { risk = 3 }, cliff = { risk = 6 } }
[rules]
journey = "if 1d6 <= ground.risk: falls += 1"
[advice]
candidates.ground = ["soft", "rough", "cliff"]
costs = { tumbles = "falls" }
rungs = { easy = [0.2], hard = [inf] }
"""


class ScriptedDice:
    """For one journey: they throw the totals that they are given."""

    def __init__(self, totals):
        self.left = list(totals)

    def draw(self, rows, roll, numbers, site):
        (odds,), _ = odds_by_row(rows.rulebook, roll, numbers, 1, None)
        if not self.left or self.left[0] not in odds.outcomes.tolist():
            raise InputError(
                f"the script has {self.left[:1]} for a roll of {odds.low} to {odds.high}."
            )
        return self.left.pop(0)


def house(text):
    return house_rules_from_text(text, "house.toml")


def every_leg(effect, tallies=()):
    """House rules under which each leg's Event has this effect."""
    return house(
        f"tallies = {list(tallies)}\n[tables.events]\n"
        f'rows = [{{ roll = "any", result = "Always", effect = "{effect}", worth = 0 }}]'
    )


def scenario(system, rules=None, **settings):
    return request("run", system, settings, rules, None).scenario


class _Told(Watcher):
    """While a journey is told, every roll is made, and tables throw their totals."""

    watch = Watch(tells=True)


def _played(made, dice, measures):
    script = ScriptedDice(dice)
    played = play_block([made], range(1), 0, measures, _Told, script)
    assert script.left == []
    return {measure.name: played[measure][0].item() for measure in measures}


def scripted(system, dice, rules=None, **settings):
    """Every metric of one whole journey on these totals, which must all be used."""
    made = scenario(system, rules, **settings)
    book = made.rulebook
    found = _played(made, dice, [FATES, *(metric(book, name) for name in book.metrics)])
    return found | {"fate": [None, *book.system.fates][found[FATES.name]]}


def changes(system, text, dice, state=None, **settings):
    """What some rule text changes, on these totals: tallies by how much, and state to what.

    A traveller's state is named like `mud.0`.
    """
    set_up = ["let ready = true"]
    for key, value in (state or {}).items():
        name, _, who = key.partition(".")
        guard = f"for each traveller:\n    if traveller == {int(who) + 1}: " if who else ""
        set_up.append(f"{guard}{name} = {value}")
    before = _fields_after(system, tuple(set_up), (), **settings)
    after = _fields_after(system, (*set_up, text), tuple(dice), **settings)
    return {name: value for name, value in after.items() if value != before[name]}


@cache
def _fields_after(system, lines, dice, **settings):
    text = "\n".join(lines)
    book = _with_journey(system, text)
    made = scenario_of(book, book.parse_settings(settings))
    formulas = {}
    for name, field in made.rulebook.fields.items():
        if isinstance(field, State) and field.options:
            continue
        if isinstance(field, State) and field.per_traveller:
            for who in range(made.values["party"]):
                formulas[f"{name}.{who}"] = f"total({name} * (traveller == {who + 1}))"
        elif isinstance(field, State | Sum | Max):
            formulas[name] = name
    asked = {name: Query(parse_formula(own), is_declared=True) for name, own in formulas.items()}
    return _played(made, dice, [Measure(*pair) for pair in asked.items()])


@cache
def _with_journey(system, text):
    """It is not checked, which would take longer than playing it."""
    rules = house(f"[rules]\njourney = '''\n{text}\n'''")
    return built_in(load_system(system)).with_house_rules(rules)


def agree(row, mean, sd, n):
    """Whether a summary's row is within 4.5 standard errors of another estimate."""
    own = 0 if math.isnan(row["n"]) else row["sd"] ** 2 / row["n"]
    return abs(row["mean"] - mean) <= 4.5 * math.sqrt(own + sd**2 / n) + 1e-5


def shell(*words):
    """The command line, in this process."""
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


def csv_rows(*words):
    result = shell(*words, "--format", "csv")
    assert result.exit_code == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))
