import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import simcore
from tests.helpers import csv_rows, shell

COLUMNS = ["metric", "mean", "low", "high", "sd", "p5", "p50", "p95", "n"]


def test_the_default_view_is_for_a_gm():
    text = shell("run", "journeys", "skill=13", "peril=4", "--chance", "days <= 7").stdout
    for part in ("arrive within 7 days", "█", "critical failures", "95% interval", "planned_days"):
        assert part in text
    assert "planned_days for" not in shell("run", "journeys", "base_time=5", "-n", 100).stdout


def test_a_sweep_over_two_settings_is_a_grid():
    text = shell("sweep", "journeys", "skill=10..12", "peril=1,4", "--metric", "legs").stdout
    lines = [line.split() for line in text.splitlines()]
    assert ["skill", "\\", "peril", "1", "4"] in lines
    assert [line[0] for line in lines if len(line) == 3 and line[0].isdigit()] == ["10", "11", "12"]


def test_csv_and_json_hold_the_same_rows_as_python():
    words = ["sweep", "hexcrawl", "Rush=no,YES", "hunt=false,min(rations, 9) < party", "-n", "1e3"]
    rows, records = csv_rows(*words), json.loads(shell(*words, "--format", "json").stdout)
    grid = simcore.sweep(
        "hexcrawl", rush=[False, True], hunt=[False, "min(rations, 9) < party"], n=1_000
    )
    assert list(rows[0]) == list(records[0]) == list(grid.summary()) == ["rush", "hunt", *COLUMNS]
    assert [float(row["mean"]) for row in rows] == pytest.approx(list(grid.summary()["mean"]))
    assert [record["mean"] for record in records] == list(grid.summary()["mean"])
    assert (rows[-1]["rush"], rows[-1]["hunt"]) == ("true", "min(rations, 9) < party")


def test_names_ignore_case_dashes_and_spaces():
    typed = ["Distance=Very Far", "LEG-COUNT=Fixed", "--metric", "Critical-Failures", "-n", "1_000"]
    plain = ["distance=very_far", "--metric", "critical_failures", "-n", 1000]
    assert csv_rows("run", "Journeys", *typed) == csv_rows("run", "journeys", *plain)


@pytest.mark.parametrize(
    "result",
    [
        lambda: simcore.run(
            "hexcrawl", hunt="day > 2", save_bonus="1/2/3/4", chance="days<7", precision="days=0.02"
        ),
        lambda: simcore.sweep(
            "journeys", skill=range(9, 12), peril=[2], metric="days", n=200, seed=5
        ),
        lambda: simcore.compare("journeys", vs={"research": 1, "distance": "nearby"}, n=200),
        lambda: simcore.tell("journeys", worst="days", n=200),
        lambda: simcore.advise("journeys", minimize="days", n=200),
    ],
)
def test_a_results_command_gives_the_same_numbers(result):
    made = result()
    assert shell(*shlex.split(made.command)[1:], "--format", "csv").stdout == made.text("csv")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("run jorneys", "Did you mean 'journeys'"),
        ("run journeys skil=3", "Did you mean 'skill'"),
        ("run journeys peril=0", "peril: '0' is not allowed. Use a whole number from 1 to 100"),
        ("run journeys peril=1e9", "from 1 to 100"),
        ("run journeys peril=nan", "from 1 to 100"),
        ("run journeys party=-1", "party: '-1'"),
        ("run journeys -n 0", "-n: '0'"),
        ("run journeys n=5", "Try -n 5"),
        ("run journeys travel_skill=9/9/9/9/9", "5 values for a party of 4"),
        ("run journeys cover=4", "use less than 4"),
        ("run journeys peril=1..3", "use sweep"),
        ("run journeys peril 4", "name=value"),
        ("run journeys peril=2 Peril=3", "given twice"),
        ("run journeys distance=moon", "here, nearby, far, very_far"),
        ("run journeys --chance 'days <='", "breaks off"),
        ("run journeys --chance 'days + 1'", "not a condition"),
        ("run journeys --metric dayz", "Did you mean 'days'"),
        ("run journeys --precision days=0", "METRIC=HALFWIDTH"),
        ("run journeys --precision days=1e-9", "the limit is"),
        ("run journeys --format xml", "table, csv, json, markdown"),
        ("run journeys --plot x.gif", ".png, .svg or .pdf"),
        ("run journeys --rules nowhere.toml", "cannot read nowhere.toml"),
        (
            "sweep journeys skill=1..50 peril=1..100 party=1..50 base_time=1..4000",
            "1,000,000,000 cells",
        ),
        ("sweep journeys skill=1..1000000000", "1,000,000,000 cells"),
        ("sweep journeys skill=9..3", "Write 3..9"),
        ("run hexcrawl route=4:road/6:dessert", "4:road/6:dessert\n             ^^^^^^^"),
        ("run hexcrawl route=4/0", "4/0\n      ^"),
        ("run hexcrawl route=4 desert=true", "a route takes the place of desert"),
        ("run hexcrawl 'hunt=day > rashuns'", "day > rashuns\n          ^^^^^^^"),
        ("run hexcrawl forage_bonus=1/2/3/4/5", "1/2/3/4/5\n                         ^"),
        ("compare journeys", "--vs"),
        ("compare journeys --vs reserch=2", "Did you mean 'research'"),
        ("advise journeys --require 'days <= 7'", "mean(days)"),
        ("advise journeys --require 'chance(days <= 7) >= 80'", "0.8 or 80%"),
        ("tune journeys --retune navigation_check --target 'mean(days) = 1'", "no ranges to cut"),
        ("tell journeys --journey -1", "journey: '-1'"),
        ("odds journeys evnts", "Did you mean 'events'"),
    ],
)
def test_bad_input_exits_2_and_says_what_would_be_right(command, says):
    result = shell(*shlex.split(command))
    assert (result.exit_code, result.stdout) == (2, "")
    assert says in result.stderr


def test_output_goes_to_the_file_but_never_over_an_input(write):
    assert shell("run", "journeys", "-n", 100, "--out", "out/trip.csv").stdout == ""
    assert Path("out/trip.csv").read_text().startswith(",".join(COLUMNS))
    write("t.csv", "1,a\n2,b")
    assert shell("odds", "t.csv", "--out", "./t.csv").exit_code == 2
    write("mine.toml", "[settings]\nskill = 9")
    assert (
        shell("compare", "journeys", "-n", 10, "--vs", "mine.toml", "--out", "mine.toml").exit_code
        == 2
    )
    assert (Path("t.csv").read_text(), Path("mine.toml").read_text()) == (
        "1,a\n2,b",
        "[settings]\nskill = 9",
    )


def test_help_loads_no_heavy_library():
    script = "import sys, simcore.cli.commands; print({'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_long_work_shows_progress_and_ctrl_c_stops_it_cleanly():
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "simcore", "run", "journeys", "-n", "2e9"]
    with subprocess.Popen(
        command, stderr=terminal, stdout=subprocess.PIPE, start_new_session=True,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:  # fmt: skip
        os.close(terminal)
        seen = b""
        while b"Playing" not in seen:
            seen += os.read(reader, 4_096)
        os.killpg(process.pid, signal.SIGINT)
        while b"Stopped." not in seen:
            seen += os.read(reader, 4_096)
        assert (process.wait(30), process.stdout.read()) == (130, b"")
    os.close(reader)
    assert b"Traceback" not in seen
