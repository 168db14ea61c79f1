"""How the panel counts rows and accounts for columns, and the roles in the Columns dialog."""

from gainscope.engine import Table
from tests.app.generated_tables import (
    INCIDENT,
    UNANSWERED_COUNT,
    make_incident_series,
    make_order_lines,
)

COMPLAINTS = [f"complaint_{number}" for number in range(1, 7)]


def get_footer_text(page, reason):
    return page.get_texts(f"#panel-foot [data-reason={reason}]")[0]


def click_again(page, element):
    """Send the second click of a double click, after the page has handled the first."""
    x, y = page.get_center(element)
    for event_type in ("mousePressed", "mouseReleased"):
        event = {"type": event_type, "x": x, "y": y, "button": "left", "clickCount": 2}
        page.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
    page.wait_until_idle()


def test_groups_and_unknown_rows_are_stated_changed_and_restored(serve_tables):
    frame = make_order_lines()
    page = serve_tables({"orders": Table(frame)})
    page.enter_condition("rush = 'yes'")
    assert page.get_text("#counted-as") == "Counted as 400 orders"
    page.click("#counted-as")
    page.click_button("Count each row separately")
    assert page.get_text("#counted-as") == "Counted as 1,200 separate rows"
    page.click("#counted-as")
    page.click_button("fee", ".picker")
    assert page.get_text("#counted-as") == f"Counted as {frame.fee.nunique()} fees"

    page.enter_condition("liked = 'yes'")
    selected_count = (frame.liked == "yes").sum()

    def assert_base_rate(row_count):
        percent = f"{selected_count / row_count:.1%}"
        expected = f"{selected_count} of {row_count:,} selected · {percent}"
        assert page.get_text("#selection-count") == expected
        assert f"({percent} overall)" in page.get_text("[data-attribute]")

    assert_base_rate(len(frame) - UNANSWERED_COUNT)
    assert page.get_text("#unknown-rows").startswith("150 rows with no value are on neither side")
    page.click_button("Put back")
    assert_base_rate(len(frame))

    counted_as = page.get_text("#counted-as")
    page.open_url(page.get_share_link())
    assert_base_rate(len(frame))
    assert page.get_text("#counted-as") == counted_as and counted_as.endswith("fees")
    page.click_button("Leave out", "#unknown-rows")
    assert_base_rate(len(frame) - UNANSWERED_COUNT)


def test_findings_are_distinct_and_every_column_is_accounted_for(serve_tables):
    page = serve_tables({"orders": Table(make_order_lines())})
    page.enter_condition("late = 'yes'")
    assert page.ranking[:2] == ["delay", "complaint_1"]
    assert set(page.ranking).isdisjoint(COMPLAINTS[1:])
    assert page.get_texts(".attribute:has(.exact) .name") == ["delay"]
    assert get_footer_text(page, "identifier").startswith("Identifiers: line_id")
    assert get_footer_text(page, "constant") == "Only one value: country"

    page.click_button("What else?")
    click_again(page, page.find_button("What else?"))
    assert len(page.find_all("#panel-notes .chip")) == 1
    assert get_footer_text(page, "set_aside") == "Set aside: delay"
    assert page.ranking[0] == "complaint_1"
    top_two = page.get_axis_titles("top_two")
    assert top_two[0] == "complaint_1" and top_two[1] not in COMPLAINTS

    page.click_button("Columns")
    page.type_text(".columns [type=search]", "complaint")
    page.click_button("Mark 6 columns as")
    page.click_button("Outcomes, to leave out")
    page.type_text(".columns [type=search]", "line_id")
    page.click("#mark-columns")
    page.click_button("Ranked", ".menu")
    page.type_text(".columns [type=search]", "distance")
    page.find_element("[aria-label='Role of distance']").send_keys("Identifier")
    page.wait_until_idle().click_button("Done")

    page.open_url(page.get_share_link())
    assert page.ranking == ["liked"]
    assert "distance" in get_footer_text(page, "identifier")
    assert "line_id" not in page.get_text("#panel-foot")
    assert get_footer_text(page, "set_aside") == "Set aside: delay"
    page.click("#panel-foot [data-reason=left_out] .link")
    assert page.get_texts(".picker .menu-item") == COMPLAINTS
    page.click_button("Put all back")
    assert page.ranking[0] == "complaint_1"


def test_columns_that_fail_the_shift_test_follow_under_a_heading(serve_tables):
    page = serve_tables({"series": Table(make_incident_series())})
    page.enter_condition(INCIDENT)
    assert page.ranking == ["errors", "tide"]
    assert page.get_texts(".any-period-heading") == [
        "True of these rows, but any period shows as much"
    ]
    assert page.get_texts(".any-period-heading + .attribute .name") == ["tide"]
