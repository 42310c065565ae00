"""What the page's charts draw, against the figures."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import simcore
from simcore.charts.svg import svg_file

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def trip():
    return simcore.run("journeys", skill=13, peril=4, chance="days <= 7", n=5000)


def drawn(chart):
    return ElementTree.fromstring(svg_file(chart))


def scale(picture, axis, pattern):
    """From a place to a value, as a reader would get it from the labels of an axis."""
    labels = [t for t in picture.iter(f"{SVG}text") if re.fullmatch(pattern, t.text or "")]
    places = [float(label.get(axis)) - 4 * (axis == "y") for label in labels]
    return np.poly1d(np.polyfit(places, [float(t.text.rstrip("%")) for t in labels], 1))


def test_bars_read_off_the_axes_are_the_distribution_and_the_late_ones_differ(trip):
    picture, shares = drawn(trip.chart("days")), trip.distribution("days")
    days, percent = scale(picture, "x", r"\d+"), scale(picture, "y", r"\d+%")
    bars = [bar for bar in picture.iter(f"{SVG}rect") if bar.get("class")]
    assert len(bars) > 10
    for bar in bars[:-1]:
        day = round(days(float(bar.get("x")) + float(bar.get("width")) / 2), 2)
        assert percent(float(bar.get("y"))) == pytest.approx(100 * shares[day], abs=0.01)
        assert bar.get("class") == ("fill-bar" if day <= 7 else "fill-late")


def test_the_arrival_curve_passes_through_the_chance_of_the_deadline(trip):
    picture = drawn(trip.chart("arrival"))
    days, percent = scale(picture, "x", r"\d+"), scale(picture, "y", r"\d+%")
    (curve,) = (path for path in picture.iter(f"{SVG}path") if path.get("stroke-width") == "2")
    x, y = np.array([point.split() for point in curve.get("d")[1:].split("L")], float).T
    at_seven = percent(y[abs(days(x) - 7) < 0.01])
    expected = [100 * trip.chance(f"days <= {day}") for day in (6, 7)]
    assert list(at_seven) == pytest.approx(expected, abs=0.1)


def test_curves_are_named_and_give_their_chance_at_the_deadline():
    routes = simcore.compare("journeys", label="Road", vs="Fen: peril=5", chance="days<=6", n=500)
    chart = routes.chart("arrival")
    written = {
        "".join(text.itertext()): text.get("class") for text in drawn(chart).iter(f"{SVG}text")
    }
    road, fen = (line.callouts[0].text for line in chart.panels[0].lines)
    assert road == f"{simcore.run('journeys', n=500).chance('days <= 6'):.0%}"
    assert [written[words] for words in ("Road", road)] == ["fill-bar"] * 2
    assert [written[words] for words in ("Fen", fen)] == ["fill-late"] * 2


def test_a_users_words_stay_text_and_a_trip_that_never_ends_is_drawn(trip):
    picture = drawn(replace(trip.chart("peril"), title='</text><a href="x">\x00'))
    assert '</text><a href="x">' in "".join(picture.itertext())
    stalled = simcore.run("hexcrawl", hunt=True, scout=True, n=50)
    assert "100% never arrive" in "".join(drawn(stalled.chart("days")).itertext())
