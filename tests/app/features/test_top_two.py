from gainscope.app.features.top_two import TopTwoPlot
from gainscope.engine.selection import Levels, Range
from tests.app.dashboard.harness import CoordinatorHarness


def test_the_best_pair_of_an_earlier_selection_is_not_displayed(cars):
    harness = CoordinatorHarness({"cars": cars}, [TopTwoPlot])
    harness.set_state(selection=Levels("origin", ("USA",)), pair="best_pair")
    assert harness.get_payloads("top_two")[-1].note
    harness.store.select(Range("mpg", 30))
    harness.run_requests()
    assert harness.get_payloads("top_two")[-1].searching
    harness.run_until_idle()
    assert harness.get_payloads("top_two")[-1].note
