from urllib.parse import urlsplit

from tests.app.server.client import Client
from tests.commands import TOKEN, launch_server


def test_serve_prints_a_working_url_and_exits_cleanly_on_sigterm(tmp_path):
    with launch_server(tmp_path, "cars") as server:
        try:
            url = urlsplit(server.stdout.readline().strip())
            assert (url.hostname, url.query) == ("127.0.0.1", f"token={TOKEN}")
            assert Client(url.port).sign_in(TOKEN).send_request("/").status == 200
        finally:
            server.terminate()
        stdout, stderr = server.communicate()
    assert (server.returncode, stdout) == (0, "")
    assert "Traceback" not in stderr
    assert TOKEN not in stderr


def test_missing_file_exits_with_code_2_and_prints_no_url(tmp_path):
    with launch_server(tmp_path, tmp_path / "absent.csv") as server:
        stdout, stderr = server.communicate()
    assert (server.returncode, stdout) == (2, "")
    assert "absent.csv" in stderr
    assert "Traceback" not in stderr
