"""Hands a run's steps to workers, and hands them out again until each has a result."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import dagster as dg
from celery.exceptions import TaskRevokedError

from pdq_assets.internals.dagster_core import (
    ExecutionStep,
    KnownExecutionState,
    PlanOrchestrationContext,
)
from pdq_assets.orchestration.cluster.broker import Broker
from pdq_assets.orchestration.cluster.steps import Result, StepRequest, run_step
from pdq_assets.project.folder import messages
from pdq_resources.errors import PdqError
from pdq_resources.faults import PassingFault
from pdq_resources.tickets import MOST_STARTS, Tickets, TicketState

LOOK_SECONDS = 0.05
# A step that no worker has held for this long, while its queue is empty, is sent again.
RESEND_SECONDS = 1


@dataclass(frozen=True)
class Placement:
    """Where and when some steps run, by their names."""

    in_launcher: Collection[str]
    after_the_rest: Collection[str]  # each waits for the others that are ready at the same time


@dataclass(eq=False)
class Handle:
    """Dagster's loop takes this for a Celery result, and asks once a round if it is ready."""

    dispatcher: "Dispatcher"
    step: ExecutionStep
    queue: str
    priority: int
    known: KnownExecutionState
    result: Result | None = None
    is_revoked: bool = False
    is_started: bool = False
    was_next: bool = False
    last_in_hand: float = 0
    workers_lost: int = 0

    def ready(self) -> bool:
        if not self.is_revoked:
            self.dispatcher.attend_to(self)
        return self.is_revoked or self.result is not None

    def get(self) -> list[str]:
        self.dispatcher.open.remove(self)
        if self.result is None:
            raise TaskRevokedError
        return self.result.events

    def revoke(self) -> None:
        self.is_revoked = True


class Dispatcher:
    def __init__(
        self,
        context: PlanOrchestrationContext,
        tickets: Tickets,
        broker: Broker,
        placement: Placement,
    ) -> None:
        self.open: set[Handle] = set()
        self._context, self._tickets, self._broker = context, tickets, broker
        self._placement = placement
        self._handed_out: dict[int, Handle] = {}
        self._stalled_since: dict[str, float] = {}
        self._broker_fault: PassingFault | None = None
        self._looked_at = self._broker_failed_at = 0.0

    def submit(
        self,
        _app: object,
        _context: object,
        step: ExecutionStep,
        queue: str,
        _priority: int,
        known: KnownExecutionState,
    ) -> Handle:
        usual = -1 if step.key in self._placement.after_the_rest else 0
        priority = int(step.tags.get("dagster/priority", usual))
        handle = Handle(self, step, queue, priority, _known_to(step, known))
        self.open.add(handle)
        if handle.priority >= 0:
            self._start(handle)
        return handle

    def attend_to(self, handle: Handle) -> None:
        if not handle.is_started:
            # As in one process, it waits for all of a higher priority. It takes two rounds to
            # tell, since a step's successors are submitted at the end of the round.
            is_next = all(other.priority <= handle.priority for other in self.open)
            if is_next and handle.was_next:
                self._start(handle)
            handle.was_next = is_next
        elif self._handed_out and time.monotonic() - self._looked_at >= LOOK_SECONDS:
            self._look()
            self._looked_at = time.monotonic()

    def _start(self, handle: Handle) -> None:
        handle.is_started, context, key = True, self._context, handle.step.key
        if key in self._placement.in_launcher:
            self._report(handle, f"The step {key} runs in the launcher, which has the folder.")
            job, run = context.job.get_definition(), context.dagster_run
            handle.result = Result(events=run_step(job, run, context.instance, key, handle.known))
            self._stalled_since.clear()
            return
        request = StepRequest(run=context.run_id, known=dg.serialize_value(handle.known))
        ticket = self._tickets.issue(key, request.model_dump_json())
        self._handed_out[ticket] = handle
        self._send(ticket)

    def _look(self) -> None:
        now, progress = time.monotonic(), self._tickets.progress()
        served, overdue = set(), []
        for ticket, handle in list(self._handed_out.items()):
            if progress[ticket].is_done or progress[ticket].is_held:
                handle.last_in_hand = now
                served.add(handle.queue)
            if progress[ticket].is_done:
                self._collect(ticket, progress[ticket])
            elif now - handle.last_in_hand > RESEND_SECONDS:
                self._note_lost_worker(handle, progress[ticket])
                overdue.append(ticket)
        stalled = {handle.queue for handle in self._handed_out.values()} - served
        self._stalled_since = {queue: self._stalled_since.get(queue, now) for queue in stalled}
        for queue, since in self._stalled_since.items():
            if now - since > self._broker.workers.patience_seconds:
                raise self._broker_fault or PdqError(
                    f"No worker has taken a step from the queue {queue} for {now - since:.0f} s",
                    remedy=f"See that `pdq worker --queue {queue}` is running, and what it says.",
                )
        empty = set(filter(self._is_empty, {self._handed_out[each].queue for each in overdue}))
        for ticket in overdue:
            if self._handed_out[ticket].queue in empty:
                self._report(self._handed_out[ticket], "Nobody has the step, so it is sent again.")
                self._send(ticket)

    def _collect(self, ticket: int, progress: TicketState) -> None:
        handle = self._handed_out.pop(ticket)
        handle.result = Result.model_validate_json(self._tickets.close(ticket))
        if handle.result.fault:
            raise PdqError(handle.result.fault, place=f"The worker {progress.worker}")
        for level, text in handle.result.said:
            messages.log(level, "%s", text)

    def _note_lost_worker(self, handle: Handle, progress: TicketState) -> None:
        if progress.starts >= MOST_STARTS:
            raise PdqError(
                f"The step {handle.step.key} was started {MOST_STARTS} times, and each time its"
                " worker stopped",
                remedy="See whether they ran out of memory.",
            )
        if progress.starts > handle.workers_lost:
            handle.workers_lost = progress.starts
            news = f"The worker {progress.worker} stopped in the step {handle.step.key}."
            self._report(handle, news)
            messages.warning("%s It is handed out again.", news)

    def _send(self, ticket: int) -> None:
        """If the broker is away, the step is later sent again, like any lost message."""
        handle = self._handed_out[ticket]
        if self._may_ask():
            try:
                self._broker.send(handle.queue, ticket)
            except PassingFault as fault:
                self._wait_for_broker(fault)
        handle.last_in_hand = time.monotonic()

    def _is_empty(self, queue: str) -> bool:
        if not self._may_ask():
            return False
        try:
            length = self._broker.length(queue)
        except PassingFault as fault:
            self._wait_for_broker(fault)
            return False
        self._broker_fault = None
        return length == 0

    def _may_ask(self) -> bool:
        """The broker is left alone for a moment after it fails."""
        return time.monotonic() - self._broker_failed_at > RESEND_SECONDS

    def _wait_for_broker(self, fault: PassingFault) -> None:
        if self._broker_fault is None:
            messages.warning("Waiting for the broker: %s.", fault.cause)
        self._broker_fault, self._broker_failed_at = fault, time.monotonic()

    def _report(self, handle: Handle, news: str) -> None:
        context = self._context
        context.instance.report_engine_event(news, context.dagster_run, step_key=handle.step.key)


def _known_to(step: ExecutionStep, known: KnownExecutionState) -> KnownExecutionState:
    """A block is told nothing of the others, or their cost would grow with their number."""
    block = step.get_mapping_key()
    if block is None:
        return known
    given = {h for each in step.step_inputs for h in each.get_step_output_handle_dependencies()}
    mappings = {handle.step_key: {handle.output_name: [block]} for handle in given}
    return known._replace(dynamic_mappings=mappings, ready_outputs=given)
