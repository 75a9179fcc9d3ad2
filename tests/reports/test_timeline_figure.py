"""The picture of an incident's steps."""

from datetime import UTC, datetime, timedelta, timezone
from itertools import combinations

import pytest

from casework.reports.document import TextSpan, TimelineFigure, TimelineMark
from casework.reports.shapes import Box, Label
from casework.reports.text_layout import lines
from casework.reports.timeline_figure import drawing
from tests.reports.made_documents import FIGURES, figure


def labels(picture, kind):
    return [shape for shape in picture.shapes if isinstance(shape, Label) and shape.kind == kind]


def extent(label):
    width = lines([TextSpan(label.text)], label.kind)[0].width
    left = label.x - (width / 2 if label.align == "middle" else 0)
    return Box(left, label.y - 6, width, 7, "")


def overlap(a, b):
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height


@pytest.mark.parametrize("name", FIGURES)
def test_nothing_overlaps_or_leaves_the_page_and_every_step_is_counted(name):
    picture = drawing(FIGURES[name], 487)

    texts = [extent(shape) for shape in picture.shapes if isinstance(shape, Label)]
    circles = [shape for shape in picture.shapes if isinstance(shape, Box) and shape.radius]
    assert not any(overlap(a, b) for group in (texts, circles) for a, b in combinations(group, 2))
    assert all(0 <= box.x <= 487 - box.width and box.y + box.height <= picture.height < 660 for box in texts + circles)
    steps = 0
    for label in labels(picture, "mark"):
        (first, _, last), more = label.text.partition("–"), label.text.partition(" +")[2]
        steps += int(last) - int(first) + 1 if last else 1 + int(more or 0)
    assert steps == len(FIGURES[name].marks)


def test_a_burst_gets_room_and_the_shortened_time_is_shown():
    picture = drawing(FIGURES["a burst in three days"], 487)

    places = {int(label.text): label.x for label in labels(picture, "mark")}
    assert [places[n] for n in range(1, 61)] == sorted(places.values()) and places[42] - places[13] > 150
    assert {"Time shortened", "Time (UTC)", "2026-03-09", "2026-03-12"} <= {x.text for x in labels(picture, "axis")}


def test_evenly_spread_steps_are_drawn_to_scale():
    picture = drawing(figure(("a", 0), ("a", 600), ("a", 1800)), 487)

    first, second, third = (label.x for label in labels(picture, "mark"))
    assert third - second == pytest.approx(2 * (second - first))
    assert "Time shortened" not in {label.text for label in labels(picture, "axis")}


def test_a_busy_day_is_not_cut_into_many_pieces():
    steps = (("a", 900 * group + 20 * n) for group in range(20) for n in range(3))

    picture = drawing(figure(*steps), 487)

    assert sum(isinstance(shape, Box) and shape.colour == "gap" for shape in picture.shapes) <= 8


def test_a_long_name_keeps_its_end():
    names = [label.text for label in labels(drawing(FIGURES["long names"], 487), "lane")]

    assert [name[-9:] for name in names if "example" in name] == ["example-0", "example-1"]


def test_times_are_in_utc_however_far_apart():
    times = datetime(1601, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, 9, tzinfo=timezone(timedelta(hours=9)))

    picture = drawing(TimelineFigure("", [TimelineMark(n, "", x, x, "odd") for n, x in enumerate(times)]), 487)

    assert picture.description.endswith("from 1601-01-01 00:00:00 to 9999-01-01 00:00:00 UTC.")
