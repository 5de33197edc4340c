"""Sends a firm's files to a new project, and holds what pdq then says to the firm's truth."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from benchmarks.firms.exports import Export, exports
from benchmarks.firms.movements import LAST_DAY, Firm, Movement
from pdq_assets.model.natures import IN_DOUBT
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import stages, take_in_files
from pdq_assets.project.folder import Project
from pdq_assets.project.settings import UNKNOWN_CURRENCY
from pdq_assets.readers.result import UnreadableFile
from pdq_assets.stages.actuality.adoption import adopt_rules
from pdq_assets.stages.publishing import publish
from tests.desk import Desk

_QUESTIONS = ("in doubt", "missing statement", "parked file")
_SHARE_COUNTED_TWICE = 0.2  # half way through the files, as well as at the end


class Verdict(StrEnum):
    RIGHT = "right, with no question"
    ASKED = "right, with a question"
    NAMED = "differs only by what is named as missing or in doubt"
    WRONG = "wrong"


class Outcome(NamedTuple):
    total: Verdict
    reconciliation: Verdict | None  # of a firm with a ledger, if all its files count
    remarks: list[str]


def play(seed: int, folder: Path) -> Outcome:
    firm, desk = Firm(seed), Desk.new(folder)
    files = exports(firm)
    assert _cost(files) == _without_zeros(firm.spending()), "the files do not hold the whole truth"
    sent = [file for file in files if not file.is_lost]
    pause = len(sent) // 2 if firm.random.random() < _SHARE_COUNTED_TWICE else 0
    refusals = _send(desk, firm, sent[:pause]) | _send(desk, firm, sent[pause:])
    bridge = desk.rows("bridge")
    remarks = [*refusals.values(), *(row["detail"] for row in bridge if row["line"] in _QUESTIONS)]
    absent = [file for file in files if file.name in refusals or _is_named(file, bridge)]
    total = _judge_total(firm, files, absent, bridge, desk, remarks)
    is_whole = firm.invoices and not absent and len(sent) == len(files)
    return Outcome(total, _judge_reconciliation(firm, desk, remarks) if is_whole else None, remarks)


def timed_play(seed: int, keep: Path | None) -> tuple[Outcome, float]:
    """With its CPU seconds. A crash is a wrong total."""
    started = time.process_time()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            outcome = play(seed, (keep or Path(scratch)) / str(seed))
        except Exception as error:
            outcome = Outcome(Verdict.WRONG, None, [repr(error)])
    return outcome, time.process_time() - started


def _send(desk: Desk, firm: Firm, files: list[Export]) -> dict[str, str]:
    """Gives the question with which `pdq add` refused each file that it did. None is answered."""
    refusals = {}
    for file in files:
        path = desk.outside / file.name
        path.write_bytes(file.content)
        try:
            added = desk.pdq("add", path, "--source", file.source, "--role", file.role)
            assert added.exit_code == 0, added.output
        except UnreadableFile as refusal:
            refusals[file.name] = str(refusal)
    if files:
        _count(desk.project, reconciles=bool(firm.invoices))
    return refusals


def _count(project: Project, *, reconciles: bool) -> None:
    """A run's own stages, less those on which nothing that is judged depends."""
    left_out = {"categorised_payments", *(() if reconciles else ("suppliers", "links"))}
    take_in_files(project)
    with project.run_lock():
        adopt_rules(project)
        for stage in stages(()):
            if stage.asset not in left_out:
                stage.run(project)
        publish(project)


def _cost(files: Iterable[Export]) -> dict[str, int]:
    """By currency, taking each thing as the latest of these files has it."""
    latest = {}
    for file in sorted(files, key=lambda file: file.made_on):
        if file.role == "orders":
            latest |= {thing: (file.currency, cost) for thing, cost in file.costs.items()}
    totals: Counter[str] = Counter()
    for currency, cost in latest.values():
        totals[currency] += cost
    return _without_zeros(totals)


def _without_zeros(totals: Counter) -> dict:
    return {key: cents for key, cents in totals.items() if cents}


def _cents(amount: str | Decimal) -> Decimal:
    return Decimal(amount) * 100


def _is_named(file: Export, bridge: list[dict[str, str]]) -> bool:
    if file.is_lost:
        gaps = (line["detail"] for line in bridge if line["line"] == "missing statement")
        return any(gap.startswith(f"A statement of {file.source} ") for gap in gaps)
    return any(line["detail"] == f"{file.source}/{file.name}" for line in bridge)


def _judge_total(
    firm: Firm,
    files: list[Export],
    absent: list[Export],
    bridge: list[dict[str, str]],
    desk: Desk,
    remarks: list[str],
) -> Verdict:
    """A difference must be, to the cent, the named files' money and some of the rows in doubt."""
    home = firm.language.currency

    def named(currency: str) -> str:
        return home if currency == UNKNOWN_CURRENCY else currency

    reported: Counter[str] = Counter()
    for line in bridge:
        if line["line"] == "spending":
            reported[named(line["currency"])] += _cents(line["amount"])
    if _without_zeros(reported) == _cost(files):
        return Verdict.ASKED if remarks else Verdict.RIGHT
    present = [file for file in files if file not in absent]
    with open_view(desk.project) as view:
        doubts = view.connection.execute(f"""
            SELECT currency, if(status = 'included', coalesce(fee, 0) - amount, amount)
            FROM payments LEFT JOIN (SELECT payment, fee FROM recorded_natures) USING (payment)
            WHERE role = 'orders' AND {IN_DOUBT}
        """).fetchall()
    moves = [(named(currency), _cents(amount)) for currency, amount in doubts]
    # What a transfer lost on the way shows only beside its other leg.
    seen = {thing for file in present for thing in file.costs}
    moves += [
        (home, thing.cost)
        for thing in seen
        if isinstance(thing, Movement) and thing.arrives and thing.arrives not in seen
    ]
    expected = _cost(present)
    for currency in {*expected, *reported}:
        reachable = {reported[currency]}
        for _, move in (move for move in moves if move[0] == currency):
            reachable |= {cents + move for cents in reachable}
        if expected.get(currency, 0) not in reachable:
            remarks.append(
                f"{currency}: {reported[currency]:.0f} cents for {expected.get(currency)}"
            )
            return Verdict.WRONG
    return Verdict.NAMED


def _judge_reconciliation(firm: Firm, desk: Desk, remarks: list[str]) -> Verdict:
    """What is open on each invoice, and how much was paid out with no invoice."""
    true = Counter({bill.number: bill.owed for bill in firm.invoices})
    true["no order"] = sum(
        movement.cost
        for account in firm.accounts
        for movement in account.movements
        if movement.kind not in {"payment", "return"} and movement.day <= LAST_DAY
    )
    shown: Counter[str] = Counter()
    for line in desk.rows("reconcile"):
        name = line["id"] if line["role"] == "orders" else "no order"
        shown[name] += _cents(line["amount"]) - _cents(line["settled"])
    if not (wrong := {name for name in {*true, *shown} if true[name] != shown[name]}):
        return Verdict.RIGHT
    remarks += [f"{name}: {shown[name]:.0f} cents open for {true[name]}" for name in sorted(wrong)]
    with open_view(desk.project) as view:
        asked = view.connection.execute(f"""
            SELECT unnest([order_id, 'no order']) FROM links WHERE NOT accepted
            UNION SELECT 'no order' FROM payments WHERE role = 'payouts' AND {IN_DOUBT}
        """).fetchall()
    return Verdict.NAMED if wrong <= {name for (name,) in asked} else Verdict.WRONG
