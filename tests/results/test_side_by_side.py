import simcore

ROUTES = {"peril": 2, "planned_days": 8, "label": "Road", "vs": "Forest: peril=4 planned_days=6"}


def test_games_side_by_side_are_each_credited_and_a_reading_can_change_the_winner():
    result = simcore.compare("journeys", peril=4, hexes=10, vs="hexcrawl", n=5_000)
    assert result.verdict().startswith("hexcrawl has the fewest days")
    assert "If rain makes Terrible Conditions, journeys has the fewest days" in result.turn()
    assert "Spwack" in result.credit and "Collaborative Gamer" in result.credit


def test_named_routes_stand_side_by_side_with_a_winner():
    result = simcore.compare("journeys", chance="days <= 9", n=20_000, **ROUTES)
    road = simcore.run("journeys", peril=2, planned_days=8, n=20_000).mean("days")
    table = result.side_by_side()
    assert result.verdict().startswith("Road has the best chance of arriving within 9 days: 8")
    assert list(table.header) == ["", "Road", "Forest"]
    assert float(next(row[1] for row in table.rows if row[0] == "days")) == round(road, 2)
    assert set(result.summary().variant) == {"Forest"}
    assert [line.name for line in result.chart("arrival").panels[0].lines] == ["Road", "Forest"]
