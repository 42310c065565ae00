"""Each option is declared once, and none that is given is dropped."""

import inspect
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError
from simcore.commands import NAMES
from simcore.commands.declaration import declared
from simcore.engine import Credit, Number, Sum, System
from simcore.questions.options import FlagOption, Repeated
from simcore.questions.request import for_shell
from tests.helpers import csv_rows, house, shell


@pytest.mark.parametrize("name", NAMES)
def test_python_and_the_command_line_offer_the_declared_options(name):
    function, usage = getattr(simcore, name), shell(name, "--help").stdout
    options = declared(name).options
    assert set(inspect.signature(function).parameters) == {option.name for option in options}
    for option in options:
        assert option.help in function.__doc__
        assert option.is_argument or option.flag in usage


@pytest.mark.parametrize("name", NAMES)
def test_no_option_that_is_given_twice_is_dropped(name, write):
    command = declared(name)
    arguments = ["journeys" for option in command.options if option.is_required]
    for option in (*command.options, *command.output):
        if not (option.is_argument or isinstance(option, FlagOption | Repeated)):
            result = shell(name, *arguments, option.flag, "1", option.flag, "2")
            assert f"{option.flag} is given twice" in result.stderr


def test_nor_is_one_that_can_be_repeated(write):
    write("t.csv", "roll,result,effect\n1-6,Trap,traps += 1")
    with pytest.raises(InputError, match="threats is given twice"):
        simcore.run("journeys", table=["threats=t.csv", "Threats=t.csv"])
    for precision in (["days=0.02", "days=1"], ["Days=0.02", "days=1"]):
        days = simcore.run("journeys", precision=precision, metric="days").summary().loc["days"]
        assert days.high - days.low <= 0.04
    for twice in ("seed = 1\nSeed = 2", 'charts = [{ file = "a.png" }, { file = "A.png" }]'):
        with pytest.raises(InputError, match="given twice"):
            simcore.experiment(write("s.toml", f'command = "run"\nsystem = "journeys"\n{twice}'))


@pytest.mark.parametrize("words", ["t.csv --rules a.toml", "journeys --column a", "d6 +2"])
def test_odds_refuses_what_it_would_ignore(words, write):
    write("t.csv", "1,a\n2,b")
    assert "has no meaning" in shell("odds", *words.split()).stderr


@pytest.mark.parametrize("name", ["seed", "chance", "n", "table", "exact", "out"])
def test_a_setting_may_be_named_like_an_option(name):
    system = house(f"""
name = "game"
headline = ["hits"]
tallies = ["hits"]
settings.{name} = 1
rules.journey = "hits += {name}"
""")
    trip = simcore.run(system, **{name: 7}, n_=50, seed_=3, metric="hits")
    assert list(trip.summary()["mean"]) == [7]
    assert "50 runs, seed 3" in trip.small_print()


def test_a_setting_in_python_may_be_named_system():
    game = System(
        name="game",
        credit=Credit("Game", "us"),
        settings=[Number("system", 1, "a star system")],
        fields=[Sum("hits", "hits")],
        procedure=[lambda trip: trip.add("hits", trip["system"])],
        headline=["hits"],
    )
    assert simcore.run(game, system=7, n=10).summary().loc["hits", "mean"] == 7


def test_a_variants_own_settings_win(write):
    write("skill16.toml", "[settings]\nSkill = 16")
    for variant, meant in [
        ("skill16.toml", "skill=16"),
        (house("[settings]\nskill = 16"), "skill=16"),
        ("skill16.toml skill=12", "skill=12"),
    ]:
        both = simcore.compare("journeys", skill=10, vs=[variant, meant], metric="days", n=500)
        first, second = both.summary().difference
        assert first == second < 0


def as_windows_reads(line):
    """The C runtime's rule for quotes and backslashes, with what cmd.exe acts on refused."""
    assert not re.search(r"[<>|&^ ]", "".join(line.split('"')[::2]))
    assert not re.search(r"%\w+%", line)
    return re.sub(r'(\\*)"', lambda m: m[1][: len(m[1]) // 2] + '"' * (len(m[1]) % 2), line)


@settings(max_examples=10)
@given(st.lists(st.text("ab $!%`\"'\\(){}<>|&;*#~=é", max_size=8), min_size=30, max_size=30))
def test_a_posix_shell_reads_a_printed_word_as_it_was(words):
    line = "printf '%s\\n' " + " ".join(map(for_shell, words))
    assert subprocess.check_output(["sh", "-c", line], text=True).split("\n")[:-1] == words


@pytest.mark.parametrize(
    "word", ["days <= 7", "a == 'b' & c", r"C:\my rules\a.toml", "$5 %PATH% !x", 'the "far" one']
)
def test_cmd_exe_reads_a_printed_word_as_it_was(word):
    assert as_windows_reads(for_shell(word)) == word


@pytest.mark.parametrize(
    "ask",
    [
        lambda **k: simcore.run("hexcrawl", **k),
        lambda **k: simcore.sweep("journeys", peril=[1, 5], **k),
    ],
)
def test_only_the_metrics_shown_are_played_and_the_rest_come_from_the_same_dice(ask):
    result = ask(precision="days=0.2")
    assert len(result.answers.measures) < 10
    assert result.text("csv") == ask(precision="days=0.2", metric="all").text("csv")


def test_the_odds_of_dice():
    rows = csv_rows("odds", "3d6", "--modifier", "-4")
    assert [row["roll"] for row in rows] == [str(total) for total in range(-1, 15)]
    ways = [1, 3, 6, 10, 15, 21, 25, 27]
    assert [216 * float(row["chance"]) for row in rows] == pytest.approx(ways + ways[::-1])
    lines = [line.split() for line in shell("odds", "2W6").stdout.splitlines()]
    assert ["10", "8.3%", "16.7%", "91.7%", "1", "in", "12"] in lines
    assert simcore.odds("4d6dl1").mean == pytest.approx(15869 / 1296)
    assert len(simcore.odds("1d6*10 + 1d6").summary()) == 36
    (panel,) = simcore.odds("2d4", modifier=1).chart().panels
    assert dict(zip(panel.middles, 16 * panel.heights.value, strict=True))[6] == 4


def test_the_rarest_totals_are_only_in_the_csv():
    odds = simcore.odds("20d6")
    shown = [int(row[0]) for row in odds.body()[0].rows]
    assert (len(odds.summary()), shown[0] > 20, shown[0] + shown[-1]) == (101, True, 140)
    assert "rarer than 1 in 1,000,000" in odds.text()
