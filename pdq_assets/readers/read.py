"""Reads a file of any format into Parquet."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pdq_assets.project.layout import Format, Layout
from pdq_assets.readers.choice import Choice
from pdq_assets.readers.formats.detect import open_tables
from pdq_assets.readers.formats.scratch import Scratch
from pdq_assets.readers.notation import NotationFinder
from pdq_assets.readers.payments_pass import PaymentsPass
from pdq_assets.readers.places import format_remedy, quoted, within
from pdq_assets.readers.plan import EVERY_SHEET, Plan, plan_tables
from pdq_assets.readers.result import Reading, UnreadableFile
from pdq_assets.readers.rows.running_balance import Overruled
from pdq_assets.readers.summary import other_headers, summarise
from pdq_assets.readers.text_pass import TextPass
from pdq_assets.readers.writing import write_staged


def read_file(
    path: Path,
    name: str,
    layout: Layout,
    output: Path,
    *,
    payments: bool = True,
    infer: bool = False,
) -> Reading:
    """Writes the rows of the file at `path` to `output`; `name` is what messages call it.

    Optional fields that a layout leaves out are worked out only with `infer`, or if it names no
    column at all. Without `payments`, no field is looked for, and every column is kept as text.
    """
    try:
        with within(name), closing(Scratch()) as scratch:
            tables = open_tables(path, layout.format, scratch)
            plans, notes = plan_tables(tables, layout, payments=payments, infer=infer)
            if payments:
                return summarise(name, layout, _stage(plans, layout, output), notes)
            passes = [TextPass(plan) for plan in plans]
            _write(passes, output)
            return summarise(name, layout, passes, notes)
    except UnreadableFile:
        output.unlink(missing_ok=True)
        raise


def _stage(plans: list[Plan], layout: Layout, output: Path) -> list[PaymentsPass]:
    """Goes by the first rows, and starts again in the rare case that all the rows say otherwise."""

    def read(chosen: list[Plan]) -> list[PaymentsPass]:
        return _settled(chosen, layout.format, lambda passes: _write(passes, output))

    def trial(plan: Plan) -> PaymentsPass:
        # The order of day and month is asked about once the columns are settled.
        hinted = layout.format.model_copy(update={"dates": layout.format.dates or "day-first"})
        return _settled([plan], hinted, lambda passes: deque(passes[0].staged(), 0))[0]

    choices = [Choice(plan, layout, trial) for plan in plans]
    passes = read([choice.by_first_rows() for choice in choices])
    chosen = []
    for choice, each in zip(choices, passes, strict=True):
        with within(each.plan.part):
            chosen.append(choice.by_all_rows(each))
    if any(plan is not each.plan for plan, each in zip(chosen, passes, strict=True)):
        passes = read(chosen)
    if layout.format.sheet != EVERY_SHEET:
        _refuse_copies(passes)
    return passes


def _settled(
    plans: list[Plan], settings: Format, run: Callable[[list[PaymentsPass]], object]
) -> list[PaymentsPass]:
    """Passes over the tables, a second time if the whole of one overturns its notation."""
    passes = [PaymentsPass(plan, settings, None) for plan in plans]
    run(passes)
    settled = []
    for each in passes:
        finder = NotationFinder(each.plan, settings)
        # Parts with the same header come from one system, so write dates and amounts alike.
        alike = [
            o
            for o in passes
            if o is not each and o.plan.heading.written == each.plan.heading.written
        ]
        notation = each.settle(finder, alike)
        if finder.doubt:
            raise finder.doubt
        balance = each.totals.running_balance
        overruled = balance.overruled() if balance else Overruled()
        settled.append((replace(notation, overruled=overruled), finder.notes))
    if any(p.notation not in (None, c) for p, (c, _) in zip(passes, settled, strict=True)):
        passes = [PaymentsPass(p, settings, c) for p, (c, _) in zip(plans, settled, strict=True)]
        run(passes)
    for each, (_, notes) in zip(passes, settled, strict=True):
        each.notation_notes = notes
    return passes


def _refuse_copies(passes: list[PaymentsPass]) -> None:
    """An archive often holds one statement in two formats, and reading both would double it."""
    firsts: dict[object, str] = {}
    for each in passes:
        first = firsts.setdefault(each.fingerprint(), each.plan.part)
        if first != each.plan.part and each.rows:
            raise UnreadableFile(
                f"{quoted(first)} and {quoted(each.plan.part)} seem to list the same payments",
                remedy=format_remedy("sheet", first, EVERY_SHEET),
            )


def _write(passes: Sequence[TextPass], output: Path) -> None:
    staged = (batch for each in passes for batch in each.staged())
    write_staged(staged, other_headers(each.plan for each in passes), output)
