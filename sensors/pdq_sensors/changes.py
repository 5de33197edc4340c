"""A sensor that starts one run once whatever it watches has stopped changing."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

import dagster as dg

POLL_SECONDS = 3
SHORTEST_PAUSE_SECONDS = 0.1
PAUSE_FOR_EACH_LOOK = 20  # times as long as the look took, so that a bucket is not listed too often
# A steady stream of changes must not put the run off for ever.
LONGEST_WAIT_SECONDS = 60
# If a run leaves the same work undone, it failed; try again after this long.
RETRY_AFTER_SECONDS = 300
# A run that has not started by then never will: its process was killed.
LAUNCH_SECONDS = 120


@dataclass(frozen=True)
class Watch:
    signature: str | None = None
    waiting_since: float = 0
    changed_at: float = 0
    requested_at: float | None = None

    def seeing(self, signature: str | None, now: float) -> "Watch":
        if signature == self.signature:
            return self
        still_waiting = self.signature is not None and self.requested_at is None
        return Watch(signature, self.waiting_since if still_waiting else now, now)

    def is_due(self, now: float, settle_seconds: float) -> bool:
        if self.requested_at is not None:
            return now - self.requested_at >= RETRY_AFTER_SECONDS
        waited_long = now - self.waiting_since >= max(LONGEST_WAIT_SECONDS, settle_seconds)
        return now - self.changed_at >= settle_seconds or waited_long


def started_by_sensor(run: dg.DagsterRun) -> bool:
    """True for a schedule too: in both cases no person asked for the run."""
    return "dagster/sensor_name" in run.tags or "dagster/schedule_name" in run.tags


def change_sensor(
    *,
    name: str,
    description: str,
    job_name: str,
    pending: Callable[[], str | None],
    is_running: Callable[[], bool],
    settle_seconds: float,
    tick_seconds: float = 0,
) -> dg.SensorDefinition:
    """`pending` gives None if nothing waits, else text that changes whenever the work does.

    Dagster starts ticks five seconds apart at best, so each goes on looking for `tick_seconds`.
    """

    @dg.sensor(
        name=name,
        description=description,
        job_name=job_name,
        minimum_interval_seconds=POLL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def watch_for_changes(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        watch, ends = Watch(**json.loads(context.cursor or "{}")), time.monotonic() + tick_seconds
        while True:
            # Asked first, since a run that ends meanwhile may have done what seemed to be waiting.
            began, now, was_running = time.monotonic(), time.time(), is_running()
            watch = watch.seeing(pending(), now)
            if watch.signature is None:
                reason = "Nothing new."
            elif not watch.is_due(now, settle_seconds):
                reason = "Waiting until it stops changing, or for the run that was asked for."
            elif was_running or is_running() or _is_launching(context.instance, job_name, now):
                reason = "Waiting for the current run to finish."
            else:
                cursor = json.dumps(asdict(watch) | {"requested_at": now})
                return dg.SensorResult([dg.RunRequest(f"{watch.signature}@{now}")], cursor=cursor)
            pause = max(SHORTEST_PAUSE_SECONDS, PAUSE_FOR_EACH_LOOK * (time.monotonic() - began))
            if time.monotonic() + pause >= ends:
                return dg.SensorResult(skip_reason=reason, cursor=json.dumps(asdict(watch)))
            time.sleep(pause)

    return watch_for_changes


def _is_launching(instance: dg.DagsterInstance, job_name: str, now: float) -> bool:
    statuses = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]
    runs = instance.get_run_records(dg.RunsFilter(job_name=job_name, statuses=statuses), limit=1)
    return any(now - run.create_timestamp.timestamp() < LAUNCH_SECONDS for run in runs)
