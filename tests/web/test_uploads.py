"""Laying files over a visitor's work."""

import base64
import tomllib

from tests.web.asking import asked, uploaded


def test_uploaded_defaults_hold_and_a_games_declarations_stay(catalog):
    text = 'tallies = ["drips"]\n[settings]\noil = 10\n[choices]\ndim = true'
    work = uploaded(catalog, text, system="lantern", settings={"oil": "4"})["work"]
    game = tomllib.loads(work["text"])
    assert (game["settings"]["oil"]["default"], game["settings"]["oil"]["max"]) == (10, 12)
    assert game["tallies"] == ["turns", "stumbles", "drips"]
    assert work["settings"] == {}
    controls = asked(catalog, "form", work)["form"]["controls"]
    assert {c["name"]: c["usual"] for c in controls} == {"oil": "10", "dim": "true"}


def test_pasted_rolls_and_results_keep_the_effects_of_rows_with_the_same_name(catalog):
    old = asked(catalog, "form")["form"]["sheets"]["events"]["rows"][0]
    data = base64.b64encode(f"3-9\t{old['result']}\n10-18\tA new thing\n".encode()).decode()
    said = asked(catalog, "upload", name="pasted.txt", data=data, table="events")
    rows = said["found"][0]["sheet"]["rows"]
    assert [row["effect"] for row in rows] == [old["effect"], ""]
    assert old["effect"]
    assert "Fill in" in said["notes"][-1]
