"""The games that a page opens with."""

import tomllib

from simcore.web.catalog import catalog_of
from tests.web.asking import asked


def test_a_page_opens_with_house_rules_and_table_files(write):
    rules = write("house.toml", '[rules]\nevent = "delay += 1"')
    table = write("peril.csv", "roll,result,effect,worth\n3-18,Just so,,0\n")
    form = asked(catalog_of(["journeys"], [rules], [f"true_peril={table}"]), "form")["form"]
    assert form["edited"] == ["true_peril"]
    assert tomllib.loads(form["text"])["rules"]["event"].strip() == "delay += 1"
