"""No command loses a file."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simcore
from simcore import InputError, files
from tests.helpers import ROOT, shell

TABLE = "roll,result\n1-3,Rain\n4-6,Sun\n"
STUDY = 'command = "run"\nsystem = "journeys"\nn = 20\n'
TUNING = STUDY.replace("run", "tune") + 'retune = "threats"\ntarget = "mean(days) >= 0"\n'
WORK = [
    "[settings]\nskill = 9\n",
    STUDY,
    TABLE,
    "club,meets,where\nChess,Monday,Hall\n",
    "roll,result\n1,Rain\n1,not finished\n",
    "roll,result,chance\n1,Edited,0.5\n2,Sun,0.5\n",
    "| d6 | Weather |\n|---|---|\n| 1-6 | matplotlib.org |\n",
    '{"name": "Weather", "formula": "1d1", "results": [{"range": [1, 1], "text": "Rain"}]}',
]
WRITERS = [
    "run journeys -n 9 --format csv --out",
    "run journeys -n 9 --out",
    "sweep journeys peril=1,2 -n 9 --out",
    "tell journeys --out",
    "describe journeys --out",
    "compare journeys --vs skill=9 -n 9 --out",
    "advise journeys -n 9 --out",
    "cascades journeys -n 9 --out",
    "sensitivity journeys -n 9 --out",
    "odds journeys events --out",
    "odds 3d6 --plot",
    "report journeys -n 9 --out",
    "export journeys threats --out",
    "tune journeys --retune threats --target mean(days)>0 -n 9 --out",
    "experiment study.toml --out",
]


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=8)
@given(
    st.sampled_from(WORK),
    st.sampled_from(["toml", "csv", "md", "json", "txt", "html", "png", "svg"]),
)
def test_no_command_writes_over_rules_a_table_or_an_experiment(writer, write, work, suffix):
    write("study.toml", STUDY)
    assert shell(*writer.split(), write(f"mine.{suffix}", work)).exit_code == 2
    assert Path(f"mine.{suffix}").read_text() == work


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", lambda *a, **k: simcore.odds("d6").save(*a, **k)),
        ("a.svg", lambda *a, **k: simcore.odds("d6").save_plot(*a, **k)),
        ("a.html", lambda path, **k: simcore.report("journeys", n=9, out=path, **k)),
    ],
)
def test_python_replaces_your_work_only_by_force(name, save, write):
    with pytest.raises(InputError, match="--force"):
        save(write(name, TABLE))
    save(name, force=True)
    assert Path(name).read_text("utf-8") != TABLE


@pytest.mark.parametrize("name", ["a.csv", "a.md", "a.txt", "a.json"])
def test_a_result_replaces_an_earlier_one_until_that_is_edited(name, write):
    assert shell("odds", "journeys", "events", "--out", name).exit_code == 0
    assert shell("odds", write("t.csv", TABLE), "--out", name).exit_code == 0
    edited = write(name, Path(name).read_text("utf-8").replace("Rain", "Hail"))
    assert shell("odds", "t.csv", "--out", edited).exit_code == 2
    assert shell("odds", "t.csv", "--out", edited, "--force").exit_code == 0
    assert "Rain" in Path(name).read_text("utf-8")


@pytest.mark.parametrize("words", ["--out a.csv", "--out a.json", "--plot a.png", "--plot a.pdf"])
def test_a_copy_of_a_result_is_replaced(words, write):
    shell("run", "journeys", "-n", 9, *words.split())
    os.utime(words.split()[1], (0, 0))
    assert shell("run", "journeys", "-n", 8, *words.split()).exit_code == 0


@pytest.mark.parametrize("words", ["odds d6 --plot a.png", "report journeys -n 9 --out a.html"])
def test_a_chart_or_report_that_differs_by_one_byte_is_kept(words, write):
    shell(*words.split())
    name = words.split()[-1]
    write(name, Path(name).read_bytes() + b" ")
    assert shell(*words.split()).exit_code == 2


def test_with_no_cache_a_command_works_but_replaces_nothing(write, monkeypatch):
    monkeypatch.setenv("SIMCORE_CACHE", write("a-file-not-a-folder", ""))
    assert shell("odds", "d6", "--out", "a.csv").exit_code == 0
    assert shell("odds", "d8", "--out", "a.csv").exit_code == 2


def test_a_manifest_vouches_for_its_files_on_another_computer(write, monkeypatch):
    simcore.experiment(write("s.toml", STUDY))
    monkeypatch.setenv("SIMCORE_CACHE", "elsewhere")
    assert shell("experiment", write("s.toml", STUDY + "seed = 1")).exit_code == 0


def test_the_record_forgets_the_oldest_files(write, monkeypatch):
    monkeypatch.setattr(files, "_REMEMBERED", 2)
    for number in range(5):
        files.OutputFile(f"{number}.txt").write(b"%d" % number)
    files.OutputFile("3.txt")
    with pytest.raises(InputError, match="--force"):
        files.OutputFile("2.txt")


def test_a_file_keeps_its_mode_and_a_read_only_one_is_refused(write):
    simcore.odds("d6").save("a.csv")
    Path("a.csv").chmod(0o600)
    simcore.odds("d8").save("a.csv")
    assert Path("a.csv").stat().st_mode & 0o777 == 0o600
    Path("a.csv").chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        simcore.odds("d4").save("a.csv", force=True)


def test_figures_and_chart_cannot_share_a_file(write):
    result = shell("odds", "d6", "--out", "a.png", "--format", "csv", "--plot", "./a.png")
    assert (result.exit_code, [path.name for path in Path().iterdir()]) == (2, [])


def test_a_csv_file_has_the_mark_for_excel_when_it_needs_one(write):
    write("t.csv", TABLE.replace("Sun", "Café"))
    shell("odds", "t.csv", "--out", "a.csv")
    simcore.experiment(write("s.toml", 'command = "odds"\nsystem = "t.csv"'))
    for name in ("a.csv", "results/s/results.csv"):
        assert Path(name).read_bytes().startswith(b"\xef\xbb\xbfroll,")
    assert list(simcore.load_results("results/s").summary().result) == ["Rain", "Café"]
    assert shell("odds", "t.csv", "--format", "csv").stdout.startswith("roll,")


@pytest.mark.parametrize("is_old", [False, True])
def test_an_experiment_keeps_an_edited_tuned_file(is_old, write):
    stored = simcore.experiment(write("s.toml", TUNING))
    simcore.experiment(write("s.toml", TUNING.replace("20", "30")))
    if is_old:
        old = {k: v for k, v in stored.manifest.items() if k not in ("checksums", "experiment")}
        write("results/s/manifest.json", json.dumps(old))
    write("results/s/tuned.toml", WORK[0])
    for study in (TUNING, STUDY):
        assert shell("experiment", write("s.toml", study)).exit_code == 2
        assert Path("results/s/tuned.toml").read_text() == WORK[0]
    assert shell("experiment", "s.toml", "--force").exit_code == 0


def test_results_of_the_first_format_are_rebuilt_by_force(write):
    shutil.copytree(ROOT / "tests/releases/0.1.0/results", "results/study")
    assert shell("experiment", write("study.toml", STUDY)).exit_code == 2
    write("results/study/summary.md", "My notes, of which that format kept no checksum.")
    assert shell("experiment", ROOT / "tests/releases/0.1.0/study.toml").exit_code == 2
    assert shell("experiment", ROOT / "tests/releases/0.1.0/study.toml", "--force").exit_code == 0
    assert shell("experiment", ROOT / "tests/releases/0.1.0/study.toml").exit_code == 0


def test_experiments_of_one_name_keep_their_own_results(write):
    simcore.experiment(write("a/s.toml", STUDY))
    with pytest.raises(InputError, match="another experiment"):
        simcore.experiment(write("b/s.toml", STUDY + "seed = 1"))
    assert simcore.experiment("b/../a/s.toml").manifest["seed"] == 0


@pytest.mark.parametrize("name", ["..toml", "...toml"])
def test_an_experiment_needs_a_name(name, write):
    assert shell("experiment", write(name, STUDY)).exit_code == 2
    assert [path.name for path in Path().iterdir()] == [name]


def test_an_experiment_leaves_the_rest_of_a_folder_untouched(write):
    places = [Path(write("docs/page.md", "mine")), Path("docs")]
    before = [place.stat().st_ino for place in places]
    stored = simcore.experiment(write("s.toml", STUDY), out="docs")
    stored.manifest["files"].append("../s.toml.bak")
    write("docs/manifest.json", json.dumps(stored.manifest))
    write("s.toml.bak", "mine")
    simcore.experiment("s.toml", out="docs", force=True)
    assert [place.stat().st_ino for place in places] == before
    assert Path("s.toml.bak").exists()


@pytest.mark.parametrize(
    ("words", "code", "says"),
    [
        ("odds d6 >/dev/full", 2, "No space left"),
        ("--version >/dev/full", 2, "No space left"),
        ("odds d6 --out /dev/full", 2, "No space left"),
        ("odds d6 >&-", 2, "standard output"),
        ("odds d6 --out a.csv >&- 2>&-", 0, ""),
        ("odds d5000 | true", 0, ""),
    ],
)
def test_output_that_cannot_be_written_is_no_traceback(words, code, says, write):
    done = subprocess.run(
        f"{sys.executable} -m simcore {words}", shell=True, capture_output=True, text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
    )  # fmt: skip
    assert (done.returncode, len(done.stderr.splitlines())) == (code, bool(says))
    assert says in done.stderr


def test_a_game_named_by_a_path_is_an_input(write):
    text = 'name = "a"\nheadline = ["b"]\ntallies = ["b"]\nrules.journey = "b += 1d6"'
    trip = simcore.run(Path(write("game.toml", text)), n=9)
    with pytest.raises(InputError, match="inputs"):
        trip.save("game.toml", force=True)
