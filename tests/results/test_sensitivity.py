import pytest
from pytest import approx

import simcore


def test_sensitivity_ranks_settings_and_rows_in_game_units():
    result = simcore.sensitivity("journeys", distance="here", base_time=9, metric="time", n=300)
    moving = result.summary().query("difference != 0 and step in ['+1', '-1']")
    assert set(zip(moving.name, moving.step, moving.difference, strict=True)) == {
        ("base_time", "+1", 1), ("base_time", "-1", -1), ("research", "+1", 1),
    }  # fmt: skip
    ranked = simcore.sensitivity("journeys", metric="dungeons", skill=6, peril=1, n=300).summary()
    removed = ranked.set_index("name").loc["getting_lost 4: Into a dungeon"]
    assert removed.difference == pytest.approx(-removed.base)
    assert ranked.difference.abs().is_monotonic_decreasing


def test_yes_or_no_settings_options_and_choices_are_tried():
    rows = simcore.sensitivity("hexcrawl", hexes=6, n=200).summary().set_index(["name", "step"])
    tried = [("road", "true"), ("familiarity", "very_familiar"), ("rush", "true")]
    assert (rows.difference[tried] < -0.5).all()
    assert ("road", "false") not in rows.index


def test_what_is_true_by_definition_stays_out_of_the_tornado():
    result = simcore.sensitivity("journeys", planned_days=6, n=1_000)
    names = result.chart().panels[0].names
    assert "peril" in names and "planned days" not in names
    assert "planned_days" in result.small_print()
    assert "planned_days" in set(result.summary().name)


def test_the_one_row_that_counts_a_figure_is_no_finding():
    result = simcore.sensitivity("cards", metric="ambushes", n=2_000)
    assert not any("ambush" in name for name in result.chart().panels[0].names)


def test_a_change_that_cannot_be_played_is_left_out_with_a_note(write):
    write("die.toml", 'tallies = ["x"]\nsettings.odd = false\nsettings.sides = 6\n'
          'rules.journey = "x += 1d(-1 if odd else sides)"')  # fmt: skip
    result = simcore.sensitivity("die.toml", n=500)
    assert set(result.summary().name) == {"sides"}
    assert result.notes[0].startswith("odd=true is left out: ")


def test_under_way_the_length_of_the_whole_trip_no_longer_matters():
    result = simcore.sensitivity("cards", from_="days=3 leagues_left=2", n=500)
    rows = result.summary().set_index(["name", "step"])
    assert rows.difference["leagues", "+1"] == 0
    assert 4 < rows.base.iloc[0] < 6


def test_a_tornado_with_every_kind_of_change_is_drawn(tmp_path):
    result = simcore.sensitivity("journeys", metric="mishaps", n=500)
    names = result.chart().panels[0].names
    assert "peril" in names
    assert any(name.startswith("no “") for name in names)
    result.save_plot(tmp_path / "tornado.svg")


def test_a_change_after_which_the_journey_never_ends_is_left_out(write):
    loop = "each day while to_go > 0:\\n    days += 1\\n    to_go -= speed * 1d2"
    write(
        "walk.toml",
        f'tallies = ["days"]\nsettings.speed = 1\nstate.to_go = 9\nrules.journey = "{loop}"',
    )
    result = simcore.sensitivity("walk.toml", n=100)
    assert list(result.summary().step) == ["+1"]
    assert result.notes == ["speed -1 is left out: some journeys go on for over 1,000 rounds."]


def test_a_step_in_a_setting_for_each_traveller_moves_them_all():
    given = {"save_bonus": "1/2/3/4", "drain": "everyone", "metric": "drain_hits", "n": 500}
    levers = simcore.sensitivity("hexcrawl", **given).summary().set_index(["name", "step"])
    alone = simcore.compare("hexcrawl", vs="save_bonus=2/3/4/5", **given).summary().iloc[-1]
    assert levers.difference["save_bonus", "+1"] == approx(alone.difference)
    assert alone.difference < 0
