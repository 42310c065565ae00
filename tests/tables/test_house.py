import shutil
import subprocess
from pathlib import Path

import pytest

import simcore
from simcore import InputError
from simcore.tables.build import build_table
from simcore.tables.house import house_rules_from_text
from tests.helpers import house, scenario, shell

STORMS = """
tallies = ["storms"]
[settings]
reroll_at = -3
peril = 5
[tables.falling_prey]
rows = [
  { roll = "1-3", result = "Storm", effect = "storms += 1; delay += 1d4", worth = -2 },
  { roll = "4-6", result = "Bandits", effect = "encounters += 1; roll loot", worth = -3 },
]
[tables.loot]
dice = "d2"
rows = [{ roll = "1-2", result = "Coins", effect = "small_hoards += 1" }]
"""


def test_house_rules_add_tallies_tables_and_defaults_and_they_stack():
    rules = [house(STORMS), house("[settings]\nreroll_at = 0")]
    values = scenario("journeys", rules, skill=9).values
    assert (values["peril"], values["reroll_at"]) == (5, 0)
    assert scenario("journeys", rules, peril=2).values["peril"] == 2
    assert simcore.run("journeys", rules=rules, n=2_000).summary().loc["storms", "mean"] > 0.02
    assert "from house.toml" in repr(simcore.describe("journeys", rules=rules))


@pytest.mark.parametrize("system", ["journeys", "hexcrawl"])
@pytest.mark.parametrize("kind", ["toml", "csv", "md"])
def test_every_table_reads_back_the_same(system, kind, write):
    shipped = scenario(system).rulebook.tables
    for name in shipped:
        simcore.export(system, name, out=f"{name}.{kind}")
    again = simcore.describe(system, table={name: f"{name}.{kind}" for name in shipped})
    assert again.request.rulebook.tables == shipped


def test_a_whole_export_gives_identical_results_with_its_house_rules(write):
    simcore.export("journeys", rules=house(STORMS), out="all.toml")
    runs = [simcore.run("journeys", rules=rules, n=2_000) for rules in (house(STORMS), "all.toml")]
    assert runs[0].text("csv") == runs[1].text("csv")


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_an_export_survives_a_spreadsheet_program(kind, write, tmp_path):
    shipped = scenario("journeys").rulebook.tables
    for name in shipped:
        simcore.export("journeys", name, out=f"{name}.csv")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", kind, *(f"{n}.csv" for n in shipped)], check=True)
    saved = simcore.describe("journeys", table={name: f"{name}.{kind}" for name in shipped})
    assert saved.request.rulebook.tables == shipped


def test_a_replacement_without_effects_is_refused(write):
    write("t.csv", "roll,result\n1-6,Nothing")
    with pytest.raises(InputError, match="no 'effect' column"):
        simcore.run("journeys", table={"getting_lost": "t.csv"})
    write("t.csv", "roll,result,effect\n1-6,Nothing,delay += 1")
    with pytest.raises(InputError, match="no 'worth' column"):
        simcore.run("journeys", table={"getting_lost": "t.csv"})


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('[tables.event]\ndice = "d2"\nrows = [{ roll = "1-2" }]', "Did you mean 'events'"),
        ("[settings]\nskil = 3", "house.toml: unknown setting 'skil'"),
        ('[settings]\nperil = "1..4"', "peril: '1..4' is not allowed"),
        ('tallies = ["peril"]', "means something already"),
        ('tallies = ["<script>"]', "cannot be a name"),
        ('system = "hexcrawl"', "these rules are for hexcrawl"),
        (
            '[tables.threats]\nrows = [{ roll = "1-6", efect = "" }]',
            "row 1: .* Did you mean 'effect'",
        ),
        ("tallies = [“storms”]", "curly quotes"),
    ],
)
def test_a_fault_is_named(text, says):
    with pytest.raises(InputError, match=says):
        simcore.run("journeys", rules=house(text))


def test_odds_reads_a_house_rule_file_with_the_dice_that_it_would_keep(write):
    assert list(simcore.odds(write("house.toml", STORMS), "falling_prey").summary().chance) == [
        0.5,
        0.5,
    ]


def test_export_keeps_a_users_edits(write):
    assert shell("export", "journeys", "events", "--out", "events.csv").exit_code == 0
    assert "6 to 8" in Path("events.csv").read_text()
    write("events.csv", "my edits")
    assert shell("export", "journeys", "events", "--out", "events.csv").exit_code == 2
    assert Path("events.csv").read_text() == "my edits"
    assert shell("export", "journeys", "events", "--out", "events.csv", "--force").exit_code == 0


SKY = """[tables.sky]
dice = "1d2"
columns = ["Speed"]
rows = [{ result = "Fair", speed = 1 }, { result = "Snow", speed = "1/2" }]
"""


def table_in(text, old=None):
    return build_table(house_rules_from_text(text, "h.toml").tables[0], old=old)[0]


def test_rows_give_a_number_for_each_column_and_take_a_total_each():
    table = table_in(SKY)
    assert table.column("speed") == (1, 0.5)
    assert table.chances().tolist() == [0.5, 0.5]


def test_a_replacement_keeps_the_columns_of_the_old_table():
    undeclared = SKY.replace('columns = ["Speed"]', "")
    assert table_in(undeclared, table_in(SKY)) == table_in(SKY)
    with pytest.raises(InputError, match=r'columns = \["speed"\]'):
        table_in(undeclared)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", speed = 1", "", "row 1: this row has no speed"),
        ("speed = 1", 'speed = "fast"', "row 1: the speed 'fast' is not a number"),
        ("speed = 1", "sped = 1", "Did you mean .speed"),
        ("1d2", "1d6", "6 totals, but there are 2 rows"),
    ],
)
def test_mistakes_in_columns_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        table_in(SKY.replace(old, new))


@pytest.mark.parametrize("suffix", ["toml", "csv", "md", "xlsx"])
@pytest.mark.parametrize("column", ["speed", "weight", "max", "chance", "dice", "north"])
def test_columns_read_back_the_same_from_every_export(column, suffix, write):
    sky = SKY.lower().replace("speed", column).replace("1/2", "-1/3")
    write("game.toml", f'tallies = ["n"]\n[rules]\njourney = "roll sky; n += 1"\n{sky}')
    simcore.export("game.toml", "sky", out=f"sky.{suffix}")
    (again,) = simcore.odds(f"sky.{suffix}").tables
    assert again == table_in(sky)
