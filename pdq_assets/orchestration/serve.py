"""Serves Dagster's UI and sensors for a project, until interrupted or terminated."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path
from typing import Self

from pdq_assets.orchestration.home import PROJECT_VARIABLE, dagster_home
from pdq_assets.project.folder import Project, messages
from pdq_assets.project.own_dbt import OwnDbt
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.warehouse.modelling.adoption import expected_blueprint
from pdq_resources.errors import PdqError

HOST = "127.0.0.1"  # Dagster's UI has no sign-in
WATCH_SECONDS = 2
STOP_SECONDS = 5
LOCATION = "pdq_assets.definitions"
RUNNER = "pdq_assets.orchestration.runner"


def serve(project: Project, port: int) -> None:
    _refuse_busy_port(port)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    shape = _shape(project)
    with dagster_home(project) as home, _Programs(project, home) as programs:
        dagster = programs.start(
            *("dagster", "dev", "--module-name", LOCATION),
            *("--host", HOST, "--port", str(port), "--log-level", "warning"),
        )
        runner = programs.start(RUNNER)
        messages.info("Dagster is starting at http://%s:%s. Press Ctrl-C to stop.", HOST, port)
        while not stopping.wait(WATCH_SECONDS):
            if dagster.poll() is not None:
                raise PdqError("Dagster stopped", remedy="Its messages above say why.")
            # A half-saved file or a server still starting: look again next time.
            with contextlib.suppress(PdqError, OSError):
                written = Project(project.root)
                if runner.poll() is not None:
                    runner = programs.start(RUNNER)
                if (current := _shape(written)) != shape:
                    _reload(port)
                    shape = current


def _refuse_busy_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise PdqError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)})",
            remedy="Choose another with --dagster-port.",
        ) from None


class _Programs:
    """Python modules that run beside the console, and end with it."""

    def __init__(self, project: Project, home: Path) -> None:
        self._home, self._ending = home, threading.Event()
        self._variables = {"DAGSTER_HOME": str(home), PROJECT_VARIABLE: str(project.root)}
        self._started: list[subprocess.Popen[bytes]] = []

    def start(self, *command: str) -> subprocess.Popen[bytes]:
        program = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=self._home,  # it goes on the import path, so it is never the user's folder
            env=os.environ | self._variables | {"PYTHONWARNINGS": "ignore"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        threading.Thread(target=self._relay, args=(program,), daemon=True).start()
        self._started = [*(each for each in self._started if each.returncode is None), program]
        return program

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        for program in self._started:
            program.send_signal(signal.SIGINT)
        deadline = time.monotonic() + STOP_SECONDS
        for program in self._started:
            with contextlib.suppress(subprocess.TimeoutExpired):
                program.wait(max(0, deadline - time.monotonic()))
            # Dagster's code servers would linger; a run is safe to kill at any moment.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
            program.wait()

    def _relay(self, program: subprocess.Popen[bytes]) -> None:
        """Interrupted while it starts, a program prints a traceback, which is not passed on."""
        for line in program.stdout or ():
            if not self._ending.is_set():
                os.write(sys.stderr.fileno(), line)


def _shape(project: Project) -> object:
    """What the graph is built from: when it changes, Dagster must load the graph again."""
    sources = review_contracts(project).current
    tables = expected_blueprint(project, sources).tables
    contracts = {name: kept.contract for name, kept in sources.items()}
    return project.settings, contracts, tables, OwnDbt.read(project.root).digest


def _reload(port: int) -> None:
    mutation = f'mutation {{ reloadRepositoryLocation(repositoryLocationName: "{LOCATION}")'
    request = urllib.request.Request(
        f"http://{HOST}:{port}/graphql",
        data=json.dumps({"query": mutation + " { __typename } }"}).encode(),
        headers={"Content-Type": "application/json"},
    )
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    without_proxy.open(request, timeout=120).close()
