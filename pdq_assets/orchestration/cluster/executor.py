"""Dagster's Celery executor, with pdq's own way to hand a step out and to see it through.

As it comes, that executor waits for ever for a lost message or a killed worker, fails if Redis is
away when it asks for a result, runs a repeated message twice, and has workers load the graph and
Dagster's settings from the launcher's paths. Its loop is kept; `Dispatcher` does the rest.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg
from dagster_postgres import PostgresRunStorage

from pdq_assets.internals.celery_loop import LoopExecutor
from pdq_assets.orchestration.cluster.broker import Broker, workers_of
from pdq_assets.orchestration.cluster.dispatch import LOOK_SECONDS, Dispatcher, Placement
from pdq_assets.orchestration.cluster.steps import Briefing, graph_digest
from pdq_assets.orchestration.fault_log import recording_faults
from pdq_assets.orchestration.outline import Outline
from pdq_assets.project.folder import Project
from pdq_resources.errors import PdqError


def celery_executor(
    project: Project, outline: Outline, placement: Placement
) -> dg.ExecutorDefinition:
    @dg.executor(name="celery")
    def on_workers(_: dg.InitExecutorContext) -> dg.Executor:
        return _Executor(project, outline, placement)

    return on_workers


class _Executor(LoopExecutor):
    def __init__(self, project: Project, outline: Outline, placement: Placement) -> None:
        super().__init__(workers_of(project).queue, LOOK_SECONDS)
        self._project, self._outline, self._placement = project, outline, placement

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        project, tickets = self._project, self._project.shared_log.tickets
        if not isinstance(plan_context.instance.run_storage, PostgresRunStorage):
            raise PdqError(
                "Workers cannot reach this Dagster's storage",
                remedy="Use `pdq up` or `pdq run`, which keep it in PostgreSQL.",
            )
        recording = recording_faults(project, plan_context.run_id)
        with recording, project.run_lock(), Broker(project) as broker:
            broker.require_workers()
            graph = graph_digest(project, plan_context.job.get_definition())
            briefing = Briefing(outline=self._outline, graph=graph)
            tickets.hand_over(plan_context.run_id, briefing.model_dump_json())
            dispatcher = Dispatcher(plan_context, tickets, broker, self._placement)
            try:
                yield from self.loop(plan_context, execution_plan, dispatcher.submit)
            finally:
                with suppress(PdqError):  # losing the lock calls them off too
                    tickets.call_off()
