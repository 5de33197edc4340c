"""A Dagster run launcher that starts no process. `orchestration/runner.py` takes the run up."""

from collections.abc import Mapping
from typing import Any, Self

from dagster._core.launcher import LaunchRunContext, RunLauncher
from dagster._serdes import ConfigurableClass, ConfigurableClassData


class LeftForTheRunner(RunLauncher[Any], ConfigurableClass):
    def __init__(self, inst_data: ConfigurableClassData) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._inst_data = inst_data

    def launch_run(self, context: LaunchRunContext) -> None:
        """Dagster has already marked it as starting."""

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished:
            return False
        self._instance.report_run_canceling(run)
        return True

    @property
    def inst_data(self) -> ConfigurableClassData:
        return self._inst_data

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(
        cls, inst_data: ConfigurableClassData, config_value: Mapping[str, Any]
    ) -> Self:
        return cls(inst_data)
