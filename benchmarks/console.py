"""How quickly the console answers, over HTTP, on a project that has been run.

    python -m benchmarks.console PROJECT

It works on a copy. `make bench` makes a project of 1 million payments and calls this.
"""

import argparse
import html
import re
import resource
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx2

from pdq_assets.console.server import serving
from pdq_assets.history.events import Published
from pdq_assets.history.journal import latest, record
from pdq_assets.model.query import Query
from pdq_assets.model.view import open_view
from pdq_assets.project.folder import Project
from pdq_assets.queries.reports.closing import prepare_close
from pdq_assets.queries.reports.lines import report_lines

ROUNDS = 10
OTHER_PAGES = ("rules", "deliveries", "checks", "mapping", "lineage", "settings")


class Visit:
    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self.taken: dict[str, list[float]] = defaultdict(list)

    def ask(self, label: str, path: str, body: object = None) -> httpx2.Response:
        started = time.perf_counter()
        reply = self.client.post(path, json=body) if body else self.client.get(path)
        self.taken[label].append((time.perf_counter() - started) * 1000)
        return reply.raise_for_status()

    def review(self, kind: str, answer: str) -> dict[str, object]:
        page = self.ask("Review, one kind", f"/review?kind={kind}").text
        asked = {
            "group": first('data-group="(\\w+)"', page),
            "seen": first('data-seen="(\\d+)"', page),
        }
        asked |= {"answer": answer, "category": "Sundries", "reason": "measured"}
        done: dict[str, object] = self.ask(
            f"Settle a {kind} group", "/decisions/group", asked
        ).json()
        self.ask("Review, straight after a decision", "/review")
        return done

    def round(self, month: str) -> None:
        self.review("link", "accept")
        done = self.review("category", "set-category")
        report = self.ask("Report with its bridge, after a decision", "/report").text
        self.ask("Report, again", "/report")
        self.ask("The payments of a change", first('href="(/report/changes[^"]+)"', report))
        figure = first('href="(/payments[^"]+category=[^"]+)"', report)
        key = first('href="/payments/(\\w+)"', self.ask("The payments of a figure", figure).text)
        seen = first('name="seen" value="(\\d+)"', self.ask("A story", f"/payments/{key}").text)
        asked = {"action": "exclude", "payment": key, "seen": seen}
        self.ask("Exclude a payment", "/decisions/payment", asked)
        self.ask("Payments, unfiltered, after a decision", "/payments")
        self.ask("Undo", "/decisions/undo", done)
        self.ask("Payments, two words searched", "/payments?text=invoice+ltd")
        self.ask("Payments, page 1,000", "/payments?order=largest&page=1000")
        self.ask("Report as of a close", f"/report?as_of={month}")
        for page in OTHER_PAGES:
            self.ask(page.capitalize(), f"/{page}")


def first(pattern: str, page: str) -> str:
    found = re.search(pattern, page)
    assert found, pattern
    return html.unescape(found[1])


def close_a_month(project: Project) -> str:
    """As of the run before last if there was one, so that the bridge has new payments to show."""
    last = latest(project, Published)
    assert last, "run the project first"
    with open_view(project, (latest(project, Published, until=last.seq - 1) or last).seq) as view:
        month = str(report_lines(view, Query(by=("month",)))[-1].keys[0])
        record(project, prepare_close(view, month))
    return month


def measure(root: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        unread = shutil.ignore_patterns("raw", "staged", "*.duckdb", "inbox")
        project = Project(shutil.copytree(root, Path(folder, "project"), ignore=unread))
        month = close_a_month(project)
        with (
            serving(project, "127.0.0.1", 0) as address,
            httpx2.Client(base_url=address, timeout=600, trust_env=False) as client,
        ):
            visit = Visit(client)
            visit.ask("The first page after starting", "/report")
            visit.ask("The first page as of a close", f"/report?as_of={month}")
            for _ in range(ROUNDS):
                visit.round(month)
    print("| Request | Median ms | Slowest ms |\n|---|--:|--:|")
    for label, taken in visit.taken.items():
        print(f"| {label} | {statistics.median(taken):,.0f} | {max(taken):,.0f} |")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    measure(parser.parse_args().project)
