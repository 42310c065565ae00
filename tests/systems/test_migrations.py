"""House rules written for the journeys of 0.2.0 mean what they did."""

import pytest

import simcore
from tests.helpers import ROOT, every_leg, house, scenario, scripted

EXPORT = (ROOT / "tests" / "releases" / "0.2.0" / "journeys-export.toml").read_text("utf-8")
QUIET_LEG = [10, 10, 10]


def rules(text):
    return house(f"[rules]\n{text}")


def test_an_export_with_only_its_tables_edited_plays_the_present_rules():
    edited = house(EXPORT.replace('"peril -= 2"', '"peril -= 1"'))
    book = scenario("journeys", edited, move_faster="peril <= 2").rulebook
    assert book.system.rules == scenario("journeys").rulebook.system.rules


def test_an_export_with_a_numbered_outcome_edited(tmp_path):
    edited = house(
        EXPORT.replace("return success if dice <= min(skill, 16) else failure", "return 3")
    )
    simcore.export("journeys", rules=edited, out=tmp_path / "again.toml")
    for file in (edited, tmp_path / "again.toml"):
        end = scripted("journeys", [10, 10, 10, 8], rules=file, peril=1)
        assert (end["navigation_failures"], end["survival_failures"]) == (1, 1)


@pytest.mark.parametrize(
    ("text", "dice", "metric", "value"),
    [
        ('"grade(dice, skill)" = "return 3"', [10, 10, 10, 8], "delay", 1),
        (
            'navigate = "delay += check(navigation_check, 30, true) == success"',
            [10] * 4,
            "delay",
            1,
        ),
        ('navigate = "delay += 5 * (check(navigation_check, 30, true) < 3)"', [10] * 4, "delay", 5),
        ('"check(outcomes, skill, waived)" = "return 4"', [10, 10], "survival_failures", 1),
        ('event = "delay += legs_on_setting_out"', [10] * 3, "delay", 1),
        ("journey = '''\nset_out\neach leg while legs_left > 0: legs += 1\n'''", [10], "legs", 1),
    ],
)
def test_a_rule_in_the_old_forms(text, dice, metric, value):
    assert scripted("journeys", dice, rules=rules(text), peril=1)[metric] == value


def test_a_rule_that_reads_move_faster_as_a_setting():
    own = rules('journey = "if move_faster: delay += 1"')
    assert scripted("journeys", [], rules=own, move_faster="true/false/true")["delay"] == 2


def test_a_row_that_counts_a_leg_shortens_the_journey():
    end = scripted("journeys", [10, *QUIET_LEG * 2], rules=every_leg("legs += 1"), peril=4)
    assert end["legs"] == 4


def test_a_tally_can_keep_the_name_legs_left():
    own = every_leg("legs_left += 2", ["legs_left"])
    assert scripted("journeys", [10, *QUIET_LEG], rules=own, peril=1)["legs_left"] == 2


def test_old_rules_cannot_undo_an_earlier_file_s_new_ones():
    new = rules('"success_roll(dice, skill)" = "return \'success\'"')
    with pytest.raises(
        simcore.InputError, match="earlier file changes the present rule success_roll"
    ):
        scenario("journeys", [new, rules('"grade(dice, skill)" = "return 3"')])
