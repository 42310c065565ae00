import pytest

import simcore
from simcore.model.system import RefusedSettingsError

WALK = """tallies = ["days"]
[settings]
miles = 4
[choices]
rest = false
[rules]
journey = "days += miles + 100 * choose rest"
"""


@pytest.mark.parametrize(
    ("first", "second", "days"),
    [
        ("[settings]\nmiles = 6", "[settings]\nmiles = { default = 4, min = 1 }", 4),
        ("[settings]\nmiles = 6", "[settings]\nmiles = 4", 4),
        ("[settings]\nmiles = 6", "[settings]\nmiles = { min = 1 }", 6),
        ("[settings]\nmiles = { default = 5, min = 1 }", "[settings]\nmiles = 6", 6),
        ("[settings]\nrest = true", "[choices]\nrest = false", 4),
        ("[settings]\nrest = true", "[choices]\nrest = { help = 'sit down' }", 104),
    ],
)
def test_the_later_file_wins(tmp_path, first, second, days):
    files = [tmp_path / f"{name}.toml" for name in ("walk", "first", "second")]
    for file, text in zip(files, (WALK, first, second), strict=True):
        file.write_text(text)
    assert simcore.run(files[0], rules=files[1:], n=10).journeys().days.max() == days


def test_settings_that_a_game_forbids_together_have_an_error_of_their_own():
    with pytest.raises(RefusedSettingsError, match="11 days of water do not fit in 10 slots"):
        simcore.run("hexcrawl", water=11)


def test_a_setting_s_note_is_told_only_to_whoever_sets_it():
    told = ["take no room" in str(simcore.run("hexcrawl", n=50, **s)) for s in ({}, {"rations": 3})]
    assert told == [False, True]
