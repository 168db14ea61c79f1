"""A throwaway PostgreSQL server on the loopback interface, for the tests and the benchmark."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tests.polling import get_free_port

PASSWORD = "s3cret/p@ss"


def find_binary_directory():
    """Return the directory of `initdb`, which Debian keeps off the PATH, or None."""
    candidates = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return next((Path(path).parent for path in candidates if path), None)


@contextmanager
def run_postgresql():
    """Yield the URL of a new server, with the name and password of its superuser."""
    binaries, port = find_binary_directory(), get_free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with TemporaryDirectory(prefix="gainscope-postgresql-") as directory:

        def run_program(name, *arguments):
            command = [binaries / name, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(directory, "password").write_text(PASSWORD)
        if user:
            shutil.chown(directory, user)
            shutil.chown(Path(directory, "password"), user)
        authentication = "--username=analyst", "--pwfile=password", "--auth=scram-sha-256"
        run_program("initdb", *authentication, "--encoding=UTF8", "--no-locale", "--no-sync")
        settings = f"-F -h 127.0.0.1 -p {port} -c unix_socket_directories="
        run_program("pg_ctl", "start", "--log=log", "--options", settings)
        try:
            yield f"postgresql://analyst:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run_program("pg_ctl", "stop", "--mode=immediate")
