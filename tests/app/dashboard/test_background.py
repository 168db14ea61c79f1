import pytest

from gainscope.app.dashboard.background import BackgroundResult, Outcome
from gainscope.engine import InputError
from tests.app.dashboard.harness import CoordinatorHarness


@pytest.fixture
def harness():
    return CoordinatorHarness({}, [])


@pytest.fixture
def outcomes():
    return []


@pytest.fixture
def result(harness, outcomes):
    return BackgroundResult(harness.scheduler, "search", outcomes.append)


def make_computation(value):
    def compute(job, report_partial):
        report_partial(f"partial {value}")
        return value

    return compute


def test_an_outcome_is_current_only_for_its_own_key(harness, result, outcomes):
    result.request("a", make_computation("A"))
    harness.run_until_idle()
    assert outcomes == [Outcome("a", "partial A", is_final=False), Outcome("a", "A")]
    result.request("b", make_computation("B"))
    assert result.get_current("b") is None
    assert result.get_latest() == Outcome("a", "A")


def test_a_superseded_job_delivers_nothing_even_if_it_has_finished(harness, result, outcomes):
    result.request("a", make_computation("A"))
    harness.executor.run_task()
    result.request("b", make_computation("B"))
    harness.run_until_idle()
    assert {outcome.key for outcome in outcomes} == {"b"}


def test_returning_to_a_finished_key_reuses_its_outcome(harness, result):
    result.request("a", make_computation("A"))
    harness.run_until_idle()
    result.request("b", make_computation("B"))
    result.request("a", make_computation("recomputed"))
    harness.run_until_idle()
    assert result.get_current("a").value == "A"


def test_a_cancelled_job_restarts_only_explicitly(harness, result):
    result.request("a", make_computation("A"))
    harness.scheduler.cancel_job("search")
    result.request("a", make_computation("A"))
    harness.run_until_idle()
    assert result.get_latest() is None
    result.start("a", make_computation("A"))
    harness.run_until_idle()
    assert result.get_current("a").value == "A"


@pytest.mark.parametrize(
    ("error", "expected"),
    [(InputError("Too few rows."), "Too few rows."), (KeyError("secret"), "(KeyError)")],
)
def test_an_error_is_the_outcome_of_its_key(harness, result, error, expected):
    def raise_error(job, report_partial):
        raise error

    result.request("a", raise_error)
    harness.run_until_idle()
    assert expected in result.get_current("a").error
    assert "secret" not in result.get_current("a").error
