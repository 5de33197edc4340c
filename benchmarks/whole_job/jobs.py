"""The whole job: pdq beside the stacks, and pdq alone at a larger size."""

from collections.abc import Sequence
from functools import partial

from benchmarks.whole_job.contenders import STACKS, STAGES, Job
from benchmarks.whole_job.tables import USAGE_HEADERS, print_heading, print_table, usage_cells
from benchmarks.whole_job.workshop import Workshop, median

MEASURES = {
    "Link precision": "link_precision",
    "Link recall": "link_recall",
    "Link F1": "link_f1",
    "Category accuracy": "category_accuracy",
    "Category accuracy, where no rule gives one": "model_accuracy",
}


def compare(workshop: Workshop, sizes: Sequence[int]) -> None:
    runs = {"pdq": workshop.run_pdq} | {name: partial(workshop.run_stack, name) for name in STACKS}
    turns = list(runs)
    for payments in sorted(sizes):
        rounds: dict[str, list[Job]] = {name: [] for name in runs}
        for _ in range(workshop.rounds):
            for name in turns:
                rounds[name].append(runs[name](payments))
            turns.reverse()
        jobs = {name: median(each, _seconds) for name, each in rounds.items()}
        _print_jobs(f"The whole job on {payments:,} payments", jobs)


def scale(workshop: Workshop, payments: int) -> None:
    _print_jobs(f"pdq alone on {payments:,} payments", {"pdq": workshop.run_pdq(payments)})


def _seconds(job: Job) -> float:
    return job.whole.wall_seconds


def _print_jobs(heading: str, jobs: dict[str, Job]) -> None:
    print_heading(heading)
    usages = {stage: [job.stages.get(stage) for job in jobs.values()] for stage in STAGES}
    usages["**Whole job**"] = [job.whole for job in jobs.values()]
    print_table(
        ["Stage", *(f"{name}: {header}" for name in jobs for header in USAGE_HEADERS)],
        [
            [stage, *(cell for usage in each for cell in usage_cells(usage))]
            for stage, each in usages.items()
        ],
    )
    print_table(
        ["Measure", *jobs],
        [
            [label, *(f"{getattr(job.score, measure):.3f}" for job in jobs.values())]
            for label, measure in MEASURES.items()
        ],
    )
