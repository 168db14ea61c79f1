"""The page, on a table that Dask workers hold."""

import pytest

from benchmarks.loopback import LoopbackCluster
from gainscope.engine import rank, read_table


@pytest.fixture
def cluster(tmp_path):
    with LoopbackCluster(tmp_path) as started:
        yield started


def test_notice_is_shown_until_lost_columns_are_rebuilt(cluster, serve_tables, tmp_path):
    def get_expected_ranking(condition):
        return [attribute.name for attribute in rank(cars, condition).best()]

    def get_notice_text():
        return " ".join(page.get_texts(".notice"))

    cars, path = read_table("cars"), tmp_path / "cars.parquet"
    cars.frame().to_parquet(path)
    lost_worker, surviving_worker = map(
        cluster.get_worker_process, cluster.add_workers(2, "--no-nanny")
    )
    page = serve_tables({"cars": read_table(path, cluster=cluster.address)})
    page.enter_condition("origin = 'USA'")
    assert page.ranking[:6] == get_expected_ranking("origin = 'USA'")

    # The rebuilding cannot finish for as long as the other worker is stopped.
    surviving_worker.suspend()
    lost_worker.kill()
    page.wait_until(lambda: "A worker was lost. Rebuilding" in get_notice_text())
    page.find_element("#condition").send_keys("year >= 80\n")
    page.wait_until(lambda: page.find_all("[aria-busy=true] [aria-label=Ranking]"))

    surviving_worker.resume()
    page.wait_until(lambda: "A worker was lost" not in get_notice_text())
    assert page.wait_until_idle().selected_count == 85
    assert page.ranking[:7] == get_expected_ranking("year >= 80")
