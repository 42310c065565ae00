import csv
import io
import math
from pathlib import Path

from simcore.engine.batch import Batch, Key
from simcore.engine.bookkeeping import one
from simcore.engine.frame import Frame
from simcore.engine.play import play, play_phase
from simcore.engine.scripted import ScriptedDice
from typer.testing import CliRunner

from simcore.cli.commands import cli
from simcore.engine.fields import FATE, State
from simcore.engine.measure import metric
from simcore.questions.request import request
from simcore.tables.house import house_rules_from_text

ROOT = Path(__file__).parent.parent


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


def _batch(system, dice, settings):
    made = scenario(system, **settings)
    return Batch([made], 1, ScriptedDice(dice), set(made.rulebook.fields))


def scripted(system, dice, **settings):
    """Every metric of one whole journey on these totals, which must all be used."""
    batch = _batch(system, dice, settings)
    frame = play(batch, batch.tracked)
    assert batch.dice.left == []
    book = batch.rulebook
    found = {name: metric(book, name).of(frame)[0].item() for name in book.metrics}
    return found | {"fate": [None, *book.system.fates][one(frame.column(Key(FATE)).values)]}


def changes(system, phase, dice, state=None, **settings):
    """What one phase changes, on these totals: sums by their amount, and state by its new value.

    A traveller's state is named like `mud.0`.
    """
    batch = _batch(system, dice, settings)
    frame = Frame(batch)
    for name, value in (state or {}).items():
        field, _, who = name.partition(".")
        frame.column(Key(field, int(who) if who else None)).set(None, value)
    before = {key: one(column.values) for key, column in frame.columns.items()}
    play_phase(frame, phase, 0, 0)
    batch.settle()
    assert batch.dice.left == []
    found = {name: one(values) for name, values in batch.counted().items() if one(values)}
    for key in frame.changed:
        assert isinstance(batch.fields[key.name], State)
        if (now := one(frame.columns[key].values)) != before.get(key, batch.start(key)):
            found[key.name if key.traveller is None else f"{key.name}.{key.traveller}"] = now
    return found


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
