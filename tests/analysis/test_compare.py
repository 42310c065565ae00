import pytest

import simcore
from tests.helpers import csv_rows, every_leg, shell


def test_a_variant_equal_to_the_base_differs_by_exactly_nothing(write):
    simcore.export("hexcrawl", out="same.toml")
    rows = csv_rows("compare", "hexcrawl", "-n", 2_000, "--vs", "same.toml", "--vs", "party=4")
    assert list(rows[0]) == ["variant", "metric", "base", "value", "difference", "low", "high"]
    assert {(row["difference"], row["low"], row["high"]) for row in rows} == {("0", "0", "0")}


def test_pairing_cuts_the_variance_at_least_eightfold():
    trip = {"peril": 4, "distance": "very_far", "metric": "delay", "n": 50_000}
    row = simcore.compare("journeys", skill=14, vs="skill=15", **trip).summary().iloc[0]
    apart = sum(
        simcore.run("journeys", skill=s, **trip).summary().sd.iloc[0] ** 2 for s in (14, 15)
    )
    assert apart / ((row.high - row.low) / 2 / 1.96) ** 2 / 50_000 >= 8


def test_it_leads_with_arrival_and_pairs_those_that_arrive_under_both():
    trip = {"desert": True, "n": 4_000}
    summary = simcore.compare("hexcrawl", vs={"water": 2}, metric="days", **trip).summary()
    before, after = (simcore.run("hexcrawl", water=w, **trip).journeys() for w in (0, 2))
    both = (before.arrived & after.arrived) == 1
    assert list(summary.metric) == ["arrived", "days"]
    assert list(summary.base) == pytest.approx([before.arrived.mean(), before.days[both].mean()])
    assert list(summary.value) == pytest.approx([after.arrived.mean(), after.days[both].mean()])


def test_it_says_what_changed_and_what_is_too_close():
    words = " ".join(shell("compare", "journeys", "--vs", "move_faster=true").stdout.split())
    assert "lowers days" in words
    assert "too close to call" in words


def test_a_tally_that_only_the_variant_has_is_zero_in_the_base():
    rules = every_leg("storms += 1", ["storms"])
    row = simcore.compare("journeys", vs=rules, n=500).summary().set_index("metric").loc["storms"]
    assert row.base == 0 < row.value


def test_a_formula_that_only_the_variant_has_is_worked_out_for_the_base_too(write):
    write(
        "new.toml",
        """
headline = ["days", "morale", "final_peril", "next_event"]
tallies = ["storms"]
settings.price = { default = 5 }
state.morale = { start = "price + 1" }
formulas.upkeep = "price * party"
metrics.cost = "days * upkeep + storms"
metrics.rerolls = "rerolls + 7"
tables.true_peril.rows = [{ roll = "any", result = "x", effect = "morale -= 1", worth = 1 }]
""",
    )
    rows = simcore.compare("journeys", vs="new.toml", n=500).summary().set_index("metric")
    assert rows.base.cost == pytest.approx(20 * rows.base.days)
    assert rows.value.cost == pytest.approx(20 * rows.value.days)
    assert (rows.base.morale, rows.value.morale) == (6, 5)
    assert (rows.base.rerolls, rows.base.next_event) == (7, 0)


def test_variants_must_agree_on_a_formula_that_the_base_lacks(write):
    for price in (5, 9):
        write(f"{price}.toml", f"metrics.cost = 'days * {price}'")
    with pytest.raises(simcore.InputError, match="work out cost in different ways"):
        simcore.compare("journeys", vs=["5.toml", "9.toml"], n=10)


def test_a_file_of_rules_can_be_in_both_the_base_and_a_variant(write):
    write("calm.toml", "rules.event = 'delay += 1'")
    both = simcore.compare("journeys", rules="calm.toml", vs="calm.toml", metric="days", n=100)
    assert list(both.summary().difference) == [0]


def test_a_variant_can_mix_files_settings_and_conditions(write):
    write("my rules.toml", "[settings]\nhexes = 4")
    variant = "my rules.toml hunt=rations < party and day = 1 rush=yes"
    row = simcore.compare("hexcrawl", vs=variant, metric="days", n=500).summary().iloc[-1]
    alone = simcore.run("hexcrawl", hexes=4, hunt="rations < party and day = 1", rush=True, n=500)
    assert row.value == pytest.approx(alone.summary().loc["days", "mean"])


def test_exact_differences_have_no_interval():
    trip = {"distance": "here", "base_time": 5, "metric": "time"}
    row = simcore.compare("journeys", vs="research=2", exact=True, **trip).summary().iloc[0]
    assert row.low == row.high == row.difference == pytest.approx(2)


def test_sensitivity_ranks_settings_and_rows_in_game_units():
    result = simcore.sensitivity("journeys", distance="here", base_time=9, metric="time", n=300)
    moving = result.summary().query("difference != 0")
    assert set(zip(moving.name, moving.step, moving.difference, strict=True)) == {
        ("base_time", "+1", 1), ("base_time", "-1", -1), ("research", "+1", 1),
    }  # fmt: skip
    ranked = simcore.sensitivity("journeys", metric="dungeons", skill=6, peril=1, n=300).summary()
    removed = ranked.set_index("name").loc["getting_lost 4: Into a dungeon"]
    assert removed.difference == pytest.approx(-removed.base)
    assert ranked.difference.abs().is_monotonic_decreasing


def test_a_replaced_rule_is_measured_on_the_same_dice(write):
    rule = '"burn(risk)" = "if 1d(die) <= risk + slip: die -= 2"'
    write("slip.toml", f"[settings]\nslip = 1\n[rules]\n{rule}")
    trip = {"vs": "slip.toml slip=0..1", "metric": "turns", "n": 2_000}
    same, shorter = simcore.compare("lantern", **trip).summary().itertuples()
    assert same.low < same.difference == 0 < same.high
    assert shorter.high < -3


def test_tables_that_differ_only_in_a_worth_are_each_played(write):
    """Python gives -1 and -2 the same hash."""
    write(
        "game.toml",
        'tallies = ["score"]\n[rules]\njourney = "let card = draw(luck); score += card.worth"\n'
        '[tables.luck]\ndice = "1d2"\nrows = [{ roll = "any", result = "Bad", worth = -1 }]',
    )
    write("worse.csv", "roll,result,worth\nany,Bad,-2")
    row = simcore.compare("game.toml", vs="luck=worse.csv", metric="score", n=100).summary().iloc[0]
    assert (row.base, row.value, row.difference) == (-1, -2, -1)
