import threading

import pandas as pd

from gainscope.app.dashboard.scheduler import REQUEST_THREAD_COUNT, Scheduler
from gainscope.engine import Table
from tests.app.dashboard.harness import CoordinatorHarness


def test_a_job_cancels_the_running_job_of_the_same_name():
    harness, results = CoordinatorHarness({}, []), []
    for text in ("first", "second"):
        harness.scheduler.start_job("search", lambda job, text=text: text, results.append)
    harness.run_until_idle()
    assert results == ["second"]
    assert not harness.get_payloads("notice")


def test_requests_blocked_on_one_table_do_not_delay_another_table():
    blocked_table, other_table = (Table(pd.DataFrame({"x": range(10)})) for _ in range(2))
    release_event, finished_event = threading.Event(), threading.Event()

    def submit_request(table, compute):
        scheduler = Scheduler(post=lambda callback: None)
        scheduler.use_table_pools(table)
        scheduler.submit_request("view", compute, on_done=None)

    try:
        for _ in range(REQUEST_THREAD_COUNT):
            submit_request(blocked_table, release_event.wait)
        submit_request(other_table, finished_event.set)
        assert finished_event.wait(60)
    finally:
        release_event.set()
