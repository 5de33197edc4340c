"""The whole job, from files to report, as each contender does it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import PDQ
from benchmarks.whole_job import stack
from benchmarks.whole_job.made_up.books import Books
from benchmarks.whole_job.scoring import Score, check_totals, score_marts, true_totals
from benchmarks.whole_job.watching import Usage, Watch, total

STAGES = START_UP, FILES, NATURES, RULES, LINKS, CATEGORIES, MARTS, REPORT = (
    "Start-up",
    "Files",
    "Transfers and refunds",
    "Rules",
    "Links",
    "Categories",
    "Marts and checks",
    "Report",
)
PDQ_SIGNS = {
    "Landing": FILES,
    "Staging": FILES,
    "Identifying": FILES,
    "Finding transfers": NATURES,
    "Grouping suppliers": LINKS,  # it runs between two steps of linking
    "Reading the rules": RULES,
    "Applying rules": RULES,
    "Linking": LINKS,
    "Categorising": CATEGORIES,
    "Loading the": MARTS,
    "Building the marts": MARTS,
}
PDQ_WAREHOUSE = Path(".pdq", "warehouse.duckdb")
STACKS = {"Stack, linear SVM": "linear", "Stack, LightGBM": "boosted"}


@dataclass(frozen=True)
class Job:
    stages: dict[str, Usage]
    score: Score

    @property
    def whole(self) -> Usage:
        return total(self.stages.values())


def run_pdq(books: Books, folder: Path) -> Job:
    watch = Watch(emptied(folder))
    watch.run(START_UP, [PDQ, "init", "."])
    shutil.copy(books.rules, folder)
    for source in ("orders", "payouts"):
        watch.run(FILES, [PDQ, "add", *books.files(source), "--source", source, "--role", source])
    watch.run(START_UP, [PDQ, "run"], PDQ_SIGNS)
    report = watch.run(REPORT, [PDQ, "report", "--by", "category", "--format", "csv"])
    return Job(watch.stages, _checked("pdq", books, folder / PDQ_WAREHOUSE, report))


def run_stack(books: Books, folder: Path, classifier: str) -> Job:
    watch = Watch(emptied(folder))
    modules = {
        FILES: "load",
        RULES: "rules",
        LINKS: "link",
        CATEGORIES: classifier,
        MARTS: "marts",
        REPORT: "report",
    }
    outputs = {
        stage: watch.module(stage, f"{stack.__name__}.{module}", books.folder)
        for stage, module in modules.items()
    }
    score = _checked("The stack", books, folder / stack.WAREHOUSE, outputs[REPORT])
    return Job(watch.stages, score)


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _checked(contender: str, books: Books, warehouse: Path, report: str) -> Score:
    score = score_marts(books, warehouse)
    check_totals(contender, true_totals(books), score.totals, report)
    return score
