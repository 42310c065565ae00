import shlex

import pytest
from pytest import approx

import simcore
from tests.helpers import csv_rows, every_leg

COIN = 'tallies = ["wins"]\nsettings.side = 1\nrules.journey = "wins += 1d2 == side"'
WALK = """
tallies = ["days"]
settings.miles = 4
state.to_go = "miles"
rules.journey = '''
each day while to_go > 0:
    days += 1
    if 1d6 >= 3: to_go -= 1
'''
"""
DEATHS = """
tallies = ["deaths"]
settings.risk = 1
fates.tpk = "all died"
rules.journey = '''
if 1d6 <= risk:
    deaths += 4
    stop tpk
'''
"""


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


def test_a_deadly_variant_does_not_skew_the_time_that_the_verdict_gives_the_base(write):
    # The base takes 6 days. Those who last in the first variant are the quick, who take 4.
    text = WALK.replace("    days += 1\n", "    days += 1\n    if days > limit: stop late\n")
    write("walk.toml", f'settings.limit = 999\nfates.late = "were late"\n{text}')
    verdict = simcore.compare("walk.toml", vs=["limit=4", "miles=2"], n=20_000).verdict()
    assert "6.0 for the base" in verdict


def test_the_verdict_names_large_changes_in_any_metric_and_no_trivia():
    result = simcore.compare("hexcrawl", vs="rush=true", n=5_000)
    assert result.verdict().startswith("rush=true lowers days from 6.1 to 4.1")
    assert "raises surprised from 0.3" in result.verdict()
    assert "arriving" not in result.verdict()
    assert result.verdict().count(". ") <= 2


def test_a_change_that_luck_could_hide_is_too_close_to_call(write):
    write("coin.toml", COIN)
    result = simcore.compare("coin.toml", vs="side=2", n=3_000)
    assert result.verdict() == "side=2 makes no clear difference: it is too close to call."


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


def rows_of(result):
    return result.summary().set_index(["variant", "metric"])


@pytest.mark.parametrize("exact", [False, True])
def test_a_party_that_dies_adds_to_the_deaths(write, exact):
    write("deaths.toml", DEATHS)
    result = simcore.compare("deaths.toml", vs="risk=3", exact=exact, n=20_000)
    assert rows_of(result).difference["risk=3", "deaths"] == pytest.approx(4 / 3, abs=0.05)
    assert "raises deaths" in result.verdict()


def test_a_copy_of_a_game_gets_its_settings_and_differs_in_nothing(write):
    write("walk.toml", WALK)
    write("copy.toml", WALK)
    result = simcore.compare("walk.toml", miles=10, vs="copy.toml", n=2_000)
    row = rows_of(result).loc["copy.toml", "days"]
    assert (row.base, row.low, row.high) == (pytest.approx(15, abs=0.3), 0, 0)
    assert result.verdict() == "copy.toml makes no difference."


def test_two_drafts_share_their_luck(write):
    write("walk.toml", WALK)
    write("slower.toml", WALK.replace("days += 1", "days += 2").replace("tall", "name = 'b'\ntall"))
    row = rows_of(simcore.compare("walk.toml", vs="slower.toml", n=500)).loc["slower.toml", "days"]
    assert row.value == 2 * row.base


def test_what_a_second_draft_deletes_is_gone(write):
    draft = 'state.food = {{ start = 0{} }}\nmetrics.left = "food"\nrules.journey = "food += 10"'
    write("capped.toml", draft.format(", max = 3"))
    write("uncapped.toml", draft.format(""))
    row = simcore.compare("capped.toml", vs="uncapped.toml", metric="left", n=9).summary().iloc[0]
    assert (row.base, row.value) == (3, 10)


@pytest.mark.parametrize("exact", [False, True])
def test_a_metric_that_a_game_lacks_is_blank(write, exact):
    write("walk.toml", WALK)
    write("deaths.toml", DEATHS)
    asked = ["--metric", "days", "--chance", "deaths > 0", *["--exact"] * exact, "-n", 2_000]
    rows = {r["metric"]: r for r in csv_rows("compare", "walk.toml", "--vs", "deaths.toml", *asked)}
    assert float(rows["days"]["base"]) == pytest.approx(6, abs=0.2)
    assert float(rows["deaths > 0"]["value"]) == pytest.approx(1 / 6, abs=0.03)
    assert rows["days"]["value"] == rows["deaths > 0"]["base"] == rows["days"]["difference"] == ""


def test_typed_settings_go_to_every_game_that_has_them(write):
    write("walk.toml", WALK)
    result = simcore.compare("cards", miles=20, food=1, vs="walk.toml", metric="days", n=500)
    assert rows_of(result).value["walk.toml", "days"] == pytest.approx(30, abs=1)
    assert result.notes == [
        "cards has no setting miles, and is played without it.",
        "walk.toml has no setting food, and is played without it.",
    ]
    (again,) = csv_rows(*shlex.split(result.command)[1:])
    assert float(again["value"]) == pytest.approx(result.summary().value[0])


def test_a_whole_game_is_played_without_the_house_rules_of_the_base(write):
    write("long.toml", "settings.leagues = 40")
    result = simcore.compare("cards", rules="long.toml", vs="cards", metric="days", n=500)
    assert rows_of(result).value["cards", "days"] < 10 < rows_of(result).base["cards", "days"]
    assert "cards is played as itself, without long.toml." in result.notes


def test_a_file_that_only_replaces_the_main_rule_is_laid_over_the_base(write):
    write("short.toml", 'rules.journey = "days += leagues"')
    assert simcore.compare("cards", vs="short.toml", metric="days", n=9).summary().value[0] == 12


def test_a_variant_that_cannot_be_played_is_named(write):
    write("split.toml", 'tallies = ["x"]\nsettings.sides = 6\nrules.journey = "x += 1d(sides)"')
    with pytest.raises(simcore.InputError, match=r"^vs: sides=-1: "):
        simcore.compare("split.toml", vs=["sides=4", "sides=-1", "sides=8"], n=9)


def test_a_trip_cut_into_stages_is_told_its_legs():
    stages = "peril=4/4/4 planned_days=2/2/2"
    result = simcore.compare("journeys", peril=4, planned_days=6, vs=stages, n=2_000)
    assert "own legs: in all there are 12 for this and 4 for the base" in result.verdict()


@pytest.mark.parametrize("vs", [{"Long": {"leagues": 20}}, {"Long": "leagues=20"}])
def test_in_python_a_mapping_names_its_variants(vs):
    assert set(simcore.compare("cards", vs=vs, n=9).summary().variant) == {"Long"}


def test_two_variants_cannot_share_a_name():
    with pytest.raises(simcore.InputError, match="two variants have this name"):
        simcore.compare("cards", vs=["A: food=1", "A: food=2"], n=9)


def test_an_experiment_finds_a_named_draft_beside_it(write):
    write("study/walk.toml", WALK)
    write("study/long.toml", WALK.replace("= 4", "= 8"))
    plan = 'command = "compare"\nsystem = "walk.toml"\nlabel = "Old"\nn = 200\n'
    write("study/plan.toml", plan + 'vs = ["New: long.toml", "cards"]')
    stored = simcore.experiment("study/plan.toml")
    assert set(stored.summary().variant) == {"New", "cards"}


def test_a_journey_under_way_is_under_way_in_every_variant_and_draft(write):
    write("walk.toml", WALK)
    write("sure.toml", WALK.replace("1d6 >= 3", "true"))
    result = simcore.compare(
        "walk.toml", from_="days=10 to_go=2", vs=["miles=50", "sure.toml"], exact=True
    )
    assert list(result.summary().base) == pytest.approx([13, 13])
    assert list(result.summary().value) == pytest.approx([13, 12])


def test_a_comparison_over_several_blocks_is_the_difference_of_two_runs():
    given = {"metric": "mishaps", "n": 300_000, "peril": 1}
    base, variant = (simcore.run("journeys", skill=s, **given).summary()["mean"] for s in (14, 9))
    (row,) = simcore.compare("journeys", vs="skill=9", **given).summary().itertuples()
    assert (row.base, row.difference) == approx((base.mishaps, variant.mishaps - base.mishaps))


def with_rule(write, rule):
    return write("game.toml", f'tallies = ["x"]\n[settings]\nk = 0\n[rules]\njourney = "{rule}"')


def test_a_difference_allows_for_a_result_too_rare_to_have_come_up(write):
    game = with_rule(write, "x = 1d6 + k * (1d2 - 1)\\nif 1d1000 == 1: x += 500 * k")
    rows = [
        simcore.compare(game, vs="k=1", n=1_000, seed=seed).summary().iloc[-1] for seed in range(20)
    ]
    assert sum(row.low <= 1 <= row.high for row in rows) >= 18


def test_a_difference_with_too_heavy_a_tail_has_a_direction_but_no_interval(write):
    game = with_rule(write, "x = 1; while 1d20 <= 9 - k: x = x * 2")
    result = simcore.compare(game, vs="k=1", n=2_000)
    assert "k=1 lowers x" in result.verdict()
    assert "no 95% interval" in result.small_print()
    assert result.summary().iloc[-1].low < -2.5
    with pytest.raises(simcore.InputError, match="precision: the mean of x has no"):
        simcore.compare(game, vs="k=1", precision={"x": 0.5})


def test_drafts_of_one_name_are_told_apart_by_their_folders(write):
    write("new/game.toml", 'tallies = ["x"]\n[rules]\njourney = "x = 2"')
    result = simcore.compare(with_rule(write, "x = 1"), vs="new/game.toml", n=10)
    assert result.body()[0].header[1:3] == ["game.toml", "new/game.toml"]
