"""Commands with `--cluster`, each run in a subprocess."""

import json
import subprocess
import sys

import pytest

from gainscope.engine import rank
from tests.commands import launch_server
from tests.polling import wait_until

MAIN_SCRIPT = """
import atexit, sys
from gainscope.app.cli import main
atexit.register(lambda: print("tensorflow" in sys.modules, file=sys.stderr))
main()
"""


@pytest.mark.slow
def test_rank_matches_local_result_without_importing_tensorflow(cluster, parquet_path, local_table):
    arguments = ["rank", parquet_path, "--where", "c0 > 0.5", "--format", "json"]
    command = [sys.executable, "-c", MAIN_SCRIPT, *arguments, "--cluster", cluster.address]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    actual = [(a["attribute"], a["score"]) for a in json.loads(result.stdout)["attributes"]]
    expected = rank(local_table, "c0 > 0.5").to_frame()
    assert actual == list(zip(expected["attribute"], expected["score"], strict=True))
    assert result.stderr.splitlines()[-1] == "False"
    assert "Traceback" not in result.stderr


@pytest.mark.slow
def test_workers_free_shards_when_server_is_killed(cluster, parquet_path, tmp_path):
    initial_keys = cluster.get_shard_keys()
    with launch_server(tmp_path, parquet_path, "--cluster", cluster.address) as server:
        try:
            assert server.stdout.readline().startswith("http://127.0.0.1")
            server_keys = cluster.get_shard_keys() - initial_keys
        finally:
            server.kill()
    assert len(server_keys) == 2
    wait_until(lambda: not server_keys & cluster.get_shard_keys())


@pytest.mark.slow
def test_serve_with_cluster_requires_a_table(cluster, tmp_path):
    with launch_server(tmp_path, "--cluster", cluster.address) as server:
        assert "Name the Parquet data" in server.communicate()[1]
    assert server.returncode == 2


def test_dashboard_import_does_not_import_dask():
    code = "import sys, gainscope.app.dashboard; sys.exit('distributed' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
