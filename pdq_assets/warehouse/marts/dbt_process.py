"""dbt in a process of its own, started early so that it loads and parses while the stages run."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.project.folder import Project
from pdq_assets.project.masking import sensitive_fields
from pdq_assets.warehouse.marts.dbt_project import DBT_PROJECT, DbtFolder, dbt_environment
from pdq_resources.environment import without_secrets
from pdq_resources.errors import PdqError, without_values
from pdq_resources.warehouses.tracing import Trace

STOP_SECONDS = 20


@dataclass(frozen=True)
class NodeResult:
    kind: str  # `model`, `seed` or `test`
    name: str
    status: str
    message: str
    failures: int | None
    is_view: bool = False
    query: str = ""

    @property
    def is_broken(self) -> bool:
        return self.status in ("error", "fail")


@dataclass(frozen=True)
class Invocation:
    results: Sequence[NodeResult]
    fault: str  # empty if all went well
    is_parsed: bool = True


class DbtProcess:
    """It builds once and ends, since only that frees a DuckDB file for pdq."""

    def __init__(
        self,
        project: Project,
        source: Path = DBT_PROJECT,
        variables: Mapping[str, str] | None = None,
        *,
        ahead: bool = True,
    ) -> None:
        """`variables` are the build's, if they are known already. Unless `ahead`, dbt starts only
        if it is asked to build."""
        folder = DbtFolder(project)
        target = folder.target if source == DBT_PROJECT else source / "target"
        folder.write_profile()
        self._options = [
            *("--project-dir", str(source), "--profiles-dir", str(folder.path)),
            *("--target", "warehouse", "--target-path", str(target)),
            *("--log-path", str(target), "--log-level", "none", "--log-level-file", "none"),
            *("--no-write-json", "--no-send-anonymous-usage-stats"),
        ]
        self._project, self._parsed_with = project, dict(variables or _parse_variables(project))
        meanwhile = ["parse", *self._options]
        self._start = partial(
            subprocess.Popen[str],
            [sys.executable, "-P", "-m", "pdq_assets.warehouse.marts.dbt_launcher", *meanwhile],
            cwd=folder.path,
            env=os.environ | self._parsed_with,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
        self._process = self._start() if ahead else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is None:
            return
        with self._process as process:
            process.send_signal(signal.SIGINT)  # so that dbt cancels any query that is going
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            process.kill()

    def build(
        self, nodes: Collection[str], variables: Mapping[str, str], seconds: int | None = None
    ) -> Invocation:
        """Exactly these models and tests."""
        command = ["build", "--indirect-selection", "empty", "--select", *nodes, *self._options]
        # This run may have adopted a contract that masks a column, and so changes the marts.
        is_parsed = self._parsed_with in (variables, _parse_variables(self._project))
        asked = [command, dict(os.environ) | dict(variables), is_parsed]
        self._process = self._process or self._start()
        try:
            said, errors = self._process.communicate(json.dumps(asked), seconds)
        except subprocess.TimeoutExpired:
            return Invocation([], f"It was stopped after {seconds:,} seconds.")
        secrets = [value for name, value in variables.items() if "SECRET" in name]

        def plain(message: str) -> str:
            return without_values(without_secrets(message, secrets))

        if status := self._process.returncode:
            last_words = errors.strip().rpartition("\n")[2]
            return Invocation([], plain(f"It stopped with status {status}. {last_words}"))
        found, fault, has_parsed = json.loads(said.splitlines()[-1])
        results = [NodeResult(**each | {"message": plain(each["message"])}) for each in found]
        faults = "\n".join(f"{each.name}: {each.message}" for each in results if each.is_broken)
        return Invocation(results, fault and (faults or plain(fault)), has_parsed)


def _parse_variables(project: Project) -> dict[str, str]:
    """Those that a build would have now, but for its trace."""
    try:
        has_masks = bool(sensitive_fields(guarded_contracts(project).values()))
        return dbt_environment(project, Trace("parse", "parse"), has_masks=has_masks)
    except PdqError:  # the step that connects reports a missing secret
        return {}
