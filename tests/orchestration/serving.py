"""Starts and stops pdq's servers for a test."""

import contextlib
import json
import subprocess
import urllib.request

from tests import servers
from tests.servers import free_port, listens


def eventually(condition):
    """The server may not listen yet, and each question costs it work."""
    return servers.eventually(condition, pause=1, despite=(OSError,))


def graphql(port, query):
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/graphql",
        json.dumps({"query": query}).encode(),
        {"Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)["data"]


def asset_keys(port):
    nodes = graphql(port, "{ assetNodes { assetKey { path } } }")["assetNodes"]
    return {"/".join(node["assetKey"]["path"]) for node in nodes}


def run_statuses(port):
    runs = graphql(port, "{ runsOrError { ... on Runs { results { status } } } }")
    return [run["status"] for run in runs["runsOrError"]["results"]]


@contextlib.contextmanager
def up(pdq, root, console_port=None):
    """Runs `pdq up`, gives Dagster's port, and checks that terminating it leaves no server."""
    port, console_port = free_port(), console_port or free_port()
    command = [pdq, "up", "--dagster-port", str(port), "--port", str(console_port)]
    with subprocess.Popen(command, cwd=root) as process:
        try:
            eventually(lambda: process.poll() is not None or asset_keys(port))
            for path in ("report", "static/console.js", "static/figures.css", "api/v3.2/contracts"):
                urllib.request.urlopen(f"http://127.0.0.1:{console_port}/{path}").close()
            yield port
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not listens(port) and not listens(console_port)


def shadow_packages(root):
    """A user's own folders, with names that are common in Dagster projects."""
    for name in ("resources", "sensors"):
        (root / name).mkdir()
        (root / name / "__init__.py").write_text("raise RuntimeError('not for pdq')")
