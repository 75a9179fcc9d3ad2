"""The real OpenSearch that `.ci/install-opensearch` installs, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

INSTALLED = Path(os.environ.get("CASEWORK_TEST_OPENSEARCH", "/var/tmp/casework-test-opensearch"))
_NOBODY = 65534
_START_SECONDS = 150
# Its own options write logs into the installation, and are tuned for a long life and not for a quick start.
_JAVA_OPTIONS = """\
-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
-javaagent:agent/opensearch-agent.jar
"""
# Its standard input is the lifeline: when that closes, because the tests ended or were killed, so is the server.
_TETHER = """\
import os, signal, subprocess, sys, threading
server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True, user={user}, group={user})
threading.Thread(target=lambda: (os.read(0, 1), os.killpg(server.pid, signal.SIGKILL)), daemon=True).start()
server.wait()
"""


@contextmanager
def running():
    """Yields a client of it."""
    program = INSTALLED / "libexec" / "opensearch"
    assert program.exists(), "Run .ci/install-opensearch first."
    # It refuses to run as root.
    user = _NOBODY if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="casework-opensearch-") as scratch:
        folder, port = Path(scratch), _free_port()
        shutil.copytree(program / "config", folder / "config")
        (folder / "config" / "jvm.options").write_text(_JAVA_OPTIONS)
        for path in [folder, *folder.rglob("*")] if user else []:
            os.chown(path, user, user)
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": 0,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(INSTALLED / "lib" / "jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": scratch,
        }
        command = [program / "bin" / "opensearch", *(f"-E{name}={value}" for name, value in settings.items())]
        with (
            (folder / "console").open("wb") as console,
            subprocess.Popen(
                [sys.executable, "-c", _TETHER.format(user=user), *command],
                stdin=subprocess.PIPE,
                stdout=console,
                stderr=console,
                env=environment,
                cwd=folder,
                start_new_session=True,
            ) as tether,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
        ):
            deadline = time.monotonic() + _START_SECONDS
            while not _is_up(client):
                assert tether.poll() is None and time.monotonic() < deadline, (folder / "console").read_text()[-4000:]
                time.sleep(0.25)
            yield client


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _is_up(client):
    with suppress(httpx.TransportError):
        return client.get("/_cluster/health?wait_for_status=green").is_success
    return False
