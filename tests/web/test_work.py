"""Reading a visitor's work, and placing its mistakes."""

import base64
import re

from tests.web.asking import asked


def test_no_message_speaks_of_the_command_lines_options(catalog):
    data = base64.b64encode(b"roll,result\n5-9,Low\n10-23,High\n").decode()
    unsure = asked(catalog, "upload", name="a.csv", data=data, table="new")
    headless = asked(catalog, "form", {"system": "lantern", "text": "tallies = ['a']"})
    for said in (unsure, headless):
        assert "--" not in said["problems"][0]["message"]


def test_a_refusal_names_the_stage_at_fault(catalog):
    (problem,) = asked(catalog, "plan", {"settings": {"peril": "4/1", "min_peril": "2"}})[
        "problems"
    ]
    assert (problem["setting"], problem["stage"]) == ("peril", 2)


def test_a_changed_example_is_not_credited_as_its_authors_rules(catalog):
    text = catalog["ironsworn"].text
    work = {"system": "ironsworn", "text": text + "# A comment changes no rule."}
    assert "changed" not in asked(catalog, "form", work)["form"]["credit"]
    work["text"] = re.sub(r'result = "', 'result = "My ', text, count=1)
    assert "A changed version of" in asked(catalog, "form", work)["form"]["credit"]
    for kind in ("svg", "markdown", "rules", "report"):
        assert "changed version" in asked(catalog, "file", work, kind=kind)["file"]["text"], kind
    assert "changed from" in asked(catalog, "file", work, kind="csv")["file"]["name"]
