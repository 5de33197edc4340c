"""The whole job: pdq beside the stack, and pdq alone at a larger size."""

from collections.abc import Sequence

from benchmarks.whole_job.contenders import STAGES, Job
from benchmarks.whole_job.tables import (
    USAGE_HEADERS,
    Target,
    print_heading,
    print_table,
    print_targets,
    usage_cells,
)
from benchmarks.whole_job.workshop import Workshop, median

LEAST_SPEED_UP = 2
MOST_GROWTH = 1.2  # in time for each payment
MOST_MB = 4e9 / 2**20
MEASURES = {
    "Link precision": "link_precision",
    "Link recall": "link_recall",
    "Link F1": "link_f1",
    "Category accuracy": "category_accuracy",
    "Category accuracy, where no rule gives one": "model_accuracy",
}


def compare(workshop: Workshop, sizes: Sequence[int]) -> None:
    """The targets are judged at the largest size."""
    turns = [("pdq", workshop.run_pdq), ("Stack", workshop.run_stack)]
    for payments in sorted(sizes):
        rounds: dict[str, list[Job]] = {"pdq": [], "Stack": []}
        for _ in range(workshop.rounds):
            for name, run in turns:
                rounds[name].append(run(payments))
            turns.reverse()
        jobs = {name: median(each, _seconds) for name, each in rounds.items()}
        workshop.keep_cost(payments, jobs["pdq"])
        _print_jobs(f"The whole job on {payments:,} payments", jobs)
    print_targets(_targets(jobs["pdq"], jobs["Stack"]))


def scale(workshop: Workshop, base: int, payments: int) -> None:
    before, job = workshop.pdq_cost(base), workshop.run_pdq(payments)
    _print_jobs(f"pdq alone on {payments:,} payments", {"pdq": job})
    growth, most = job.whole.wall_seconds / before.wall_seconds, MOST_GROWTH * payments / base
    cpu_growth, peak_mb = job.whole.cpu_seconds / before.cpu_seconds, job.whole.peak_mb
    print_targets(
        [
            Target(
                f"At most {most:g} times the time of {base:,}",
                f"{growth:.1f} times ({cpu_growth:.1f} in CPU)",
                growth <= most,
            ),
            Target("Under 4 GB", f"{peak_mb:,.0f} MB", peak_mb < MOST_MB),
        ]
    )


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


def _targets(pdq: Job, stack: Job) -> list[Target]:
    ours, theirs = pdq.whole, stack.whole
    speed_up = theirs.wall_seconds / ours.wall_seconds
    accuracies = {
        "Links": (pdq.score.link_f1, stack.score.link_f1),
        "Categories": (pdq.score.category_accuracy, stack.score.category_accuracy),
    }
    return [
        Target(
            "At least twice as fast as the stack",
            f"{speed_up:.2f} times ({theirs.cpu_seconds / ours.cpu_seconds:.2f} in CPU)",
            speed_up >= LEAST_SPEED_UP,
        ),
        Target(
            "In no more memory",
            f"{ours.peak_mb:,.0f} MB against {theirs.peak_mb:,.0f}",
            ours.peak_mb <= theirs.peak_mb,
        ),
        *(
            Target(f"{what} at least as accurate", f"{our:.4f} against {their:.4f}", our >= their)
            for what, (our, their) in accuracies.items()
        ),
    ]
