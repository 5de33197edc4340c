"""Scores pdq's categories beside two peers, scores the review queue, or times them at scale.

python -m benchmarks.categories accuracy
python -m benchmarks.categories questions
python -m benchmarks.categories scale 100000 1000000
"""

import io
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import pandas as pd

from benchmarks import generate
from benchmarks.measure import pdq
from pdq_assets.model.deciding.requests import Request, decide
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import run_stages, take_in_files
from pdq_assets.project.folder import Project
from pdq_assets.queries.review.queue import group_members, review_queue
from pdq_assets.stages.actuality.adoption import adopt_rules
from pdq_assets.stages.actuality.stage import decide_statuses
from pdq_assets.stages.categories.stage import categorise_payments
from pdq_assets.stages.publishing import publish

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "categories"
COLUMNS = ("id=payment_id", "paid_on=paid_on", "category=category")
NEW_DAY_ROWS = 3_000
ROUNDS, ANSWERS_PER_ROUND = 5, 20


@click.group()
def benchmark() -> None:
    pass


@benchmark.command()
@click.argument("sets", nargs=-1)
@click.option("--peers/--no-peers", default=True)
def accuracy(sets: tuple[str, ...], peers: bool) -> None:
    """Learns from each set's train.csv, and is scored on its test.csv."""
    if not DATA.exists():
        raise click.ClickException(f"The labelled payments are not in {DATA}.")
    for name in sets or sorted(path.parent.name for path in DATA.glob("*/train.csv")):
        train, test = (_read(DATA / name / f"{split}.csv") for split in ("train", "test"))
        found = _with_pdq(DATA / name / "train.csv", test)
        right, passed = found.category == test.category, found.needs_review == "false"
        click.echo(
            f"{name}, pdq: {_scores(test, found.category)};"
            f" mean confidence {pd.to_numeric(found.confidence).mean():.3f};"
            f" {passed.mean():.1%} need no review, of which {right[passed].mean():.1%} are right"
        )
        for peer in (linear_svm, plain_lightgbm) if peers else ():
            click.echo(f"{name}, {peer.__name__}: {_scores(test, peer(train, test))}")


@benchmark.command()
@click.argument("sets", nargs=-1)
@click.option("--split", type=click.Choice(["train", "test"]), default="train", show_default=True)
def questions(sets: tuple[str, ...], split: str) -> None:
    """From no labels: the money that answers to the queue leave wrong, over what rules would."""
    for name in sets or sorted(path.parent.name for path in DATA.glob("*/train.csv")):
        truth = _read(DATA / name / f"{split}.csv").set_index("payment_id")
        truth["money"] = truth.amount.astype(float).abs()
        with tempfile.TemporaryDirectory() as folder:
            root, blank = Path(folder, "project"), Path(folder, "blank.csv")
            truth.drop(columns=["category", "money"]).to_csv(blank)
            pdq(Path(folder), "init", root)
            pdq(root, "add", blank, "--source", "spend", "--column=id=payment_id")
            project = Project(root)
            _wrong_after_a_run(project, truth)
            wrong = []
            for _ in range(ROUNDS):
                _answer_the_queue(project, truth)
                wrong.append(_wrong_after_a_run(project, truth))
        by_rules = _wrong_by_rules(truth, ROUNDS * ANSWERS_PER_ROUND)
        click.echo(
            f"{name}: rules leave {by_rules / truth.money.sum():.1%} of the money wrong;"
            f" the queue, by round, {', '.join(f'{each / by_rules:.2f}' for each in wrong)} of that"
        )


def _answer_the_queue(project: Project, truth: pd.DataFrame) -> None:
    """A group gets one answer: the true category of most of its money."""
    requests = []
    with open_view(project) as view:
        for group in review_queue(view, kind="category", limit=ANSWERS_PER_ROUND):
            members = group_members(view, group.group)
            known = truth.loc[[member["id"] for member in members]]
            answer = str(known.groupby("category").money.sum().idxmax())
            requests += [Request("set-category", one["payment"], answer, "") for one in members]
        decide(project, requests, view=view)


def _wrong_after_a_run(project: Project, truth: pd.DataFrame) -> float:
    take_in_files(project)
    adopt_rules(project)
    with project.run_lock():
        run_stages(project)
        publish(project)
    with open_view(project) as view:
        found = dict(view.connection.execute("SELECT id, category FROM payments").fetchall())
    return float(truth.money[truth.category != truth.index.map(found)].sum())


def _wrong_by_rules(truth: pd.DataFrame, rules: int) -> float:
    """Each of the largest payees gets the true category of most of its money."""
    largest = truth.groupby("payee").money.sum().nlargest(rules).index
    right = truth.groupby(["payee", "category"]).money.sum().groupby("payee").max()
    return float(truth.money.sum() - right[largest].sum())


def linear_svm(train: pd.DataFrame, test: pd.DataFrame) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    terms = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    model = make_pipeline(terms, LinearSVC(C=0.5, random_state=0))
    return model.fit(_text(train), train.category).predict(_text(test))


def plain_lightgbm(train: pd.DataFrame, test: pd.DataFrame) -> Any:
    from lightgbm import LGBMClassifier
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    model = make_pipeline(TfidfVectorizer(), LGBMClassifier(random_state=0, n_jobs=1, verbose=-1))
    return model.fit(_text(train), train.category).predict(_text(test))


def _with_pdq(train: Path, test: pd.DataFrame) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        root, blank = Path(folder, "project"), Path(folder, "test.csv")
        test.assign(category="").to_csv(blank, index=False)
        pdq(Path(folder), "init", root)
        pdq(root, "add", train, "--source", "spend", *(f"--column={c}" for c in COLUMNS))
        pdq(root, "add", blank, "--source", "spend", "--new")
        pdq(root, "run")
        listed = _read(io.StringIO(pdq(root, "payments", "--format", "csv").output))
    return listed.set_index("id").loc[test.payment_id].reset_index()


def _scores(test: pd.DataFrame, predicted: Any) -> str:
    from sklearn.metrics import f1_score

    macro = f1_score(test.category, predicted, average="macro", labels=test.category.unique())
    return f"accuracy {(test.category == predicted).mean():.3f}, macro-F1 {macro:.3f}"


@benchmark.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(1000), required=True)
@click.option("--labelled", type=click.FloatRange(0, 1), default=0.5, show_default=True)
def scale(sizes: tuple[int, ...], labelled: float) -> None:
    """Times the categories stage alone on made-up orders, then on one more day's."""
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            root, file = Path(folder, "project"), Path(folder, "orders.csv")
            pdq(Path(folder), "init", root)
            orders = _made_up(size + NEW_DAY_ROWS)
            orders.loc[int(size * labelled) :, "category"] = ""
            for label, part in (("first run", orders[:size]), ("next day", orders[size:])):
                part.to_csv(file, index=False)
                pdq(root, "add", file, "--source", "spend", "--new")
                _apart(_earlier_stages, root)
                click.echo(f"{size:,} orders, {label}: {_apart(_categorise, root)}")


def _made_up(count: int) -> pd.DataFrame:
    """The category is the thing bought, except that one label in ten is another payment's."""
    orders = pd.DataFrame(generate.payments(count), columns=generate.HEADER)
    things = {
        subject.split()[1] for subject in generate.RUSSIAN_SUBJECTS + generate.ENGLISH_SUBJECTS
    }
    named = orders.description.str.lower().str.extract(f"({'|'.join(sorted(things))})")[0]
    category = named.fillna("fines")
    return orders.assign(category=category.where(orders.index % 10 != 9, category.shift()))


def _earlier_stages(root: Path) -> str:
    project = Project(root)
    take_in_files(project)
    adopt_rules(project)
    decide_statuses(project)
    return ""


def _categorise(root: Path) -> str:
    sys.modules["sklearn"] = None  # as the `pdq` script has it
    started = time.process_time()
    categorise_payments(Project(root))
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{time.process_time() - started:.1f} CPU s, peak {peak_kb / 2**20:.2f} GB"


def _apart(work: Callable[[Path], str], root: Path) -> str:
    """In a fresh process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(work, root).result()


def _read(source: Path | io.StringIO) -> pd.DataFrame:
    return pd.read_csv(source, dtype=str, keep_default_na=False)


def _text(payments: pd.DataFrame) -> pd.Series:
    return payments.payee + " " + payments.description


if __name__ == "__main__":
    benchmark()
