from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from gainscope.engine import InputError, Table, find_rule, make_report
from gainscope.engine.report import Section, render_tag

USA = "origin = 'USA'"


class ParsedPage(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.urls, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.tags.add(name)
        self.urls += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_report_is_self_contained_with_selection_ranking_plots_and_rule(cars):
    page = ParsedPage(make_report(cars, USA, plots=[("weight", "mpg")]))
    for text in (USA, "245", "displacement", "0.437", "> 190.5", find_rule(cars, USA).to_sql()):
        assert text in page.texts
    assert "svg" in page.tags and "script" not in page.tags
    assert all(url.startswith("data:") for url in page.urls)


def test_rows_are_listed_only_on_request(cars):
    first = cars.frame().name[0]
    assert first not in make_report(cars, USA)
    page = ParsedPage(make_report(cars, USA, rows=3))
    assert first in page.texts and "The first 3 of 245 selected rows" in "".join(page.texts)
    with pytest.raises(InputError, match="1,000 rows"):
        make_report(cars, USA, rows=1_001)


def test_report_states_every_argument(cars):
    html = make_report(
        cars,
        "mpg > 25",
        within="year > 72",
        against="origin = 'USA'",
        given=["weight < 2500"],
        left_out=["displacement"],
        measure="information_gain",
        extra=[Section("More", render_tag("p", "of this"))],
    )
    texts = ParsedPage(html).texts
    for text in ("year > 72", "weight < 2500", "Information gain", "More", "of this"):
        assert text in texts
    assert "in both, left out" in html
    assert html.count("displacement") == 1


def test_report_without_selection_has_only_extra_sections(cars):
    assert "of this" in make_report(cars, None, extra=[Section("More", render_tag("p", "of this"))])
    with pytest.raises(InputError, match="Select some rows"):
        make_report(cars, None)


def test_user_text_is_escaped():
    markup = '<b id="x">&amp;</b>'
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    frame = pd.DataFrame({markup: np.where(x > 0, "<i>", "</svg>"), "y": x + rng.normal(size=200)})
    html = make_report(Table(frame), x > 0.3, title=markup, rows=5)
    assert markup not in html and markup in ParsedPage(html).texts


def test_tiny_selection_reports_too_few_rows():
    table = Table(pd.DataFrame({"weight": [30, 10, 50, 20, 40], "height": [1, 2, 3, 4, 5]}))
    html = make_report(table, "weight >= 40")
    assert "Too few rows to tell" in html and "A rule needs at least" in html


@pytest.mark.parametrize("analyze", [make_report, find_rule])
@pytest.mark.parametrize("left_out", ["displacement", ["Displacement"]])
def test_unknown_left_out_column_raises(cars, analyze, left_out):
    with pytest.raises(InputError, match="no column"):
        analyze(cars, USA, left_out=left_out)


def test_given_accepts_a_single_condition(cars):
    assert "weight > 3000" in ParsedPage(make_report(cars, USA, given="weight > 3000")).texts


def test_high_cardinality_levels_are_not_disclosed():
    ids = np.arange(6_000) % 600
    frame = pd.DataFrame({"email": [f"person{n}@example.com" for n in ids], "n": ids % 2})
    html = make_report(Table(frame), "n = 1", group_by=None)  # Groups would leave no finding.
    assert "Decision tree" in html
    assert sum(name in html for name in set(frame.email)) < 150


def test_report_counts_baseline_overlap_and_lists_changes(cars):
    html = make_report(cars, "mpg > 25", against="origin = 'USA'", changes=["0 is missing in x"])
    frame, text = cars.frame(), "".join(ParsedPage(html).texts)
    selected, baseline = frame.mpg > 25, frame.origin == "USA"
    assert f"{selected.sum()} of 392 rows selected" in text and "0 is missing in x" in text
    assert f"compares {(selected & ~baseline).sum()} with {(baseline & ~selected).sum()}." in text
