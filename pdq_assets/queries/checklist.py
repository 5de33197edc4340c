"""What is still open in a month that is to be closed, and the money behind each point."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.history.events import CheckRan
from pdq_assets.history.journal import latest
from pdq_assets.history.runs import latest_checks
from pdq_assets.model.reconciliation.lines import reconcile
from pdq_assets.model.view import View
from pdq_assets.project.money import by_currency
from pdq_assets.project.months import month_at, month_name, month_number
from pdq_assets.project.periods import Period
from pdq_assets.project.wording import counted
from pdq_assets.queries.catalogue.failing_rows import failing_rows
from pdq_assets.queries.reports.closing import this_month
from pdq_assets.queries.review.queue import define_queue
from pdq_assets.stages.landing.intake import standing_faults
from pdq_resources.sql import literal, literals, parquet

# A source is expected in a month if it had payments in one of this many before it.
MONTHS_REMEMBERED = 3
# No source is thought to stop short for a silence of up to this long.
QUIET_DAYS = 7

_UNKNOWN = "How much is missing is not known"
_OPEN_LINES = {
    "unpaid": "Orders unpaid",
    "part-paid": "Orders part-paid",
    "paid twice": "Orders paid twice",
    "overpaid": "Orders overpaid",
    "no order": "Payouts with no order",
    "not reconciled": "Orders that no statement covers",
}
# A spot check is a sample of what is not in doubt.
_DOUBTS = {
    "category": "Categories to review",
    "link": "Suggested links",
    "status": "Payments that the rules may have misjudged",
    "twin": "Rows repeated in a file",
    "nature": "Possible transfers or refunds",
    "supplier": "Payments to suppliers that may be one",
    "duplicate": "Payments that may have been made twice",
}
# What these find has a point of its own, for the month in question.
_TOLD_ELSEWHERE = (
    *("parked_files", "landing_faults", "held_rows", "missing_months", "overdue"),
    *("missing_statements", "twins"),
)


@dataclass(frozen=True)
class Point:
    text: str
    about: tuple[str, object] = ("", "")  # such as ("file", 12) or ("doubts", "link")
    money: Mapping[str, Decimal] = field(default_factory=dict)  # by currency, where it is known

    def __str__(self) -> str:
        return f"{self.text}: {by_currency(self.money)}" if self.money else self.text


@dataclass(frozen=True)
class Item:
    title: str
    points: Sequence[Point]
    when_clear: str  # what was found to be so
    applies: bool = True

    @property
    def standing(self) -> str:
        if self.points:
            return f"{len(self.points):,} open"
        return "done" if self.applies else "does not apply"


def checklist(view: View, month: str, waiting: Sequence[str] = ()) -> list[Item]:
    """`waiting` is the work that the next run would add to the figures."""
    period, files = Period.parse(month, 1), deliveries(view.project)
    during = f"paid_on BETWEEN '{period.first}' AND '{period.last}'"
    has_ended = month < this_month(view.project)
    sources = [
        *([] if has_ended else [Point(f"{month_name(month)} has not ended")]),
        *(Point(f"Not counted until the next run: {work}", ("runs", "")) for work in waiting),
        *_silent_sources(view, month, period),
        *_missing_rows(view, files, during),
    ]
    return [
        Item("Sources in", sources, "Every source has its payments in, and no file is parked."),
        _statements(view, files, period),
        _reconciled(view, during),
        _doubts(view, during),
        _checks(view, month),
    ]


def _silent_sources(view: View, month: str, period: Period) -> Iterator[Point]:
    """Those with nothing in the month, and those that fall silent for longer than they use to."""
    rows = f"(FROM payments WHERE status <> 'replaced' AND paid_on >= '{_remembered(period)}')"
    found = view.connection.execute(f"""
        SELECT source, max(paid_on) FILTER (paid_on <= '{period.last}') AS latest,
            max(paid_on) > '{period.last}', coalesce(max(gap), 31)
        FROM (
            SELECT *, paid_on - lag(paid_on) OVER (PARTITION BY source ORDER BY paid_on) AS gap
            FROM (SELECT DISTINCT source, paid_on FROM {rows})
        )
        GROUP BY source HAVING latest IS NOT NULL ORDER BY source
    """)
    for source, last_day, goes_on, longest_gap in found.fetchall():
        if last_day < period.first:
            then, after_day = f"{last_day:%Y-%m}", 0
            text = f"{source} has no payment in this month. In {month_name(then)} it had"
        elif not goes_on and (period.last - last_day).days > max(longest_gap, QUIET_DAYS):
            then, after_day = month_at(month_number(month) - 1), last_day.day
            text = f"{source} has no payment after {last_day}. In those days a month before, it had"
        else:
            continue
        usual = view.connection.execute(f"""
            SELECT currency, sum(amount) FROM {rows}
            WHERE source = {literal(source)} AND status = 'included'
                AND strftime(paid_on, '%Y-%m') = '{then}' AND day(paid_on) > {after_day}
            GROUP BY ALL
        """).fetchall()
        yield Point(text if usual else text.partition(". ")[0], ("source", source), dict(usual))


def _remembered(period: Period) -> date:
    earliest = month_number(f"{period.first:%Y-%m}") - MONTHS_REMEMBERED
    return date.fromisoformat(f"{month_at(max(earliest, month_number('0001-01')))}-01")


def _missing_rows(view: View, files: Sequence[Delivery], during: str) -> Iterator[Point]:
    """Nothing says which month a parked file is of, so each is listed."""
    for source in standing_faults(view.project):
        yield Point(f"New data of {source} could not be fetched. {_UNKNOWN}", ("source", source))
    yield from (_parked(view, file) for file in files if file.state == "parked")
    held = f"recorded_rows WHERE standing = 'held' AND ({during} OR paid_on IS NULL)"
    for _, count, money in _tallied(view, "standing", held, "amount"):
        yield Point(f"Rows that could not be read ({count:,})", ("check", "held_rows"), money)


def _parked(view: View, file: Delivery) -> Point:
    text, about = f"{file.source}/{file.name} is parked", ("file", file.number)
    adopted = file.under(adopted_contracts(view.project)[file.source])
    if not adopted.contract.holds_payments:
        return Point(text, about)
    if not (file.reading and file.reading.object):
        return Point(f"{text}, and none of it could be read. {_UNKNOWN}", about)
    found = view.connection.execute(f"""
        SELECT coalesce(currency, {literal(adopted.default_currency)}), sum(abs(amount)),
            count(*) FILTER (amount IS NULL AND problem IS NOT NULL)
        FROM {parquet([view.project.store.path(file.reading.object)])} GROUP BY ALL
    """).fetchall()
    money = {currency: amount for currency, amount, _ in found if amount is not None}
    if unread := sum(rows for *_, rows in found):
        text += f". The money of {counted(unread, 'row')} is not known"
        text += "; the rest come to" if money else ""
    return Point(text, about, money)


def _statements(view: View, files: Sequence[Delivery], period: Period) -> Item:
    gaps = view.published.event.missing_statements if view.published else ()
    points = [
        Point(
            f"A statement of {gap.source} is missing between {gap.closed_on} and {gap.opened_on}."
            " The balance's movement",
            ("source", gap.source),
            {gap.currency: gap.opening - gap.closing},
        )
        for gap in gaps
        if gap.closed_on < period.last and gap.opened_on > period.first
    ]
    stated = [
        (file.source, one)
        for file in files
        if file.staged and file.state == "staged"
        for one in file.staged.balances
    ]
    # One account of several may stop while its source goes on.
    ends = sorted(
        (one.closed_on, one.account, at) for at, one in stated if one.closed_on and one.account
    )
    for account, (day, source) in {account: (day, at) for day, account, at in ends}.items():
        if _remembered(period) <= day < period.first:
            points.append(_stopped(view, source, account, day))
    applies = any(one.opening is not None and one.closing is not None for _, one in stated)
    clear = "Each statement opens with the balance that the one before closed with."
    said = clear if applies else "No file states its opening and closing balance."
    return Item("Statements chained", points, said, applies)


def _stopped(view: View, source: str, account: str, day: date) -> Point:
    """What it has paid since is in no file, so its last month stands in for that."""
    found = view.connection.execute(f"""
        SELECT currency, sum(amount) FROM recorded_rows
        WHERE source = {literal(source)} AND own_account = {literal(account)}
            AND standing = 'current' AND amount > 0
            AND paid_on > DATE '{day}' - INTERVAL 1 MONTH AND paid_on <= '{day}'
        GROUP BY ALL
    """).fetchall()
    text = f"The statements of {source}'s account ending {account[-4:]} stop at {day}. {_UNKNOWN}"
    before = "; in the month before that, it paid out" if found else ""
    return Point(text + before, ("source", source), dict(found))


def _reconciled(view: View, during: str) -> Item:
    if not reconcile(view).spans:
        return Item("Reconciled", [], "There are no payouts to reconcile with.", applies=False)
    lines = f"lines WHERE {during} AND state IN {literals(_OPEN_LINES)}"
    points = [
        Point(f"{_OPEN_LINES[state]} ({count:,})", ("lines", state), money)
        for state, count, money in _tallied(view, "state", lines, "amount - settled")
    ]
    return Item("Reconciled", points, "Every order and payout is settled or explained.")


def _doubts(view: View, during: str) -> Item:
    define_queue(view)
    # An order may be suggested for several payouts.
    doubts = f"""(
        SELECT kind, currency, max(abs(amount)) AS amount FROM doubts
        WHERE {during} AND kind IN {literals(_DOUBTS)}
        GROUP BY kind, payment, currency
    )"""
    points = [
        Point(f"{_DOUBTS[kind]} ({count:,})", ("doubts", kind), money)
        for kind, count, money in _tallied(view, "kind", doubts, "amount")
    ]
    return Item("Doubts answered", points, "Nothing waits for review.")


def _checks(view: View, month: str) -> Item:
    outcomes = latest_checks(view.project)
    failing = (o for o in outcomes if o.result != "pass")
    points = [point for outcome in failing for point in _check_point(view, outcome, month)]
    if not outcomes:
        points = [Point("No check has run", ("runs", ""))]
    return Item("Checks passed", points, "No check has anything more to say of this month.")


def _check_point(view: View, outcome: CheckRan, month: str) -> Iterator[Point]:
    """Its rows can be narrowed to the month and added up only if all of them can be found."""
    about, count = ("check", outcome.check), outcome.failing_rows
    if outcome.state == "failed":
        yield Point(f"{outcome.check} could not run", about)
        return
    if outcome.check in _TOLD_ELSEWHERE:
        return
    money: dict[str, Decimal] = {}
    ran = latest(view.project, CheckRan, subject=outcome.check)
    caught = failing_rows(view.project, ran.seq) if ran and outcome.object else outcome.sample
    if len(caught) == count:
        rows = [row for row in caught if (row.get("paid_on") or month).startswith(month)]
        count = len(rows)
        with suppress(KeyError, ArithmeticError):
            money = _added_up((row["currency"], abs(Decimal(row["amount"]))) for row in rows)
    if count:
        yield Point(f"{outcome.check} caught {counted(count, 'row')}", about, money)


def _tallied(
    view: View, by: str, rows: str, amount: str
) -> Iterator[tuple[str, int, dict[str, Decimal]]]:
    """Amounts are unsigned, so that two open points never cancel out."""
    counts: dict[str, int] = defaultdict(int)
    money: dict[str, dict[str, Decimal]] = defaultdict(dict)
    query = f"SELECT {by}, currency, count(*), sum(abs({amount})) FROM {rows} GROUP BY ALL"
    for name, currency, count, total in view.connection.execute(query).fetchall():
        counts[name] += count
        if currency and total is not None:
            money[name][currency] = total
    return ((name, counts[name], money[name]) for name in sorted(counts))


def _added_up(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for currency, amount in amounts:
        totals[currency] += amount
    return dict(totals)
