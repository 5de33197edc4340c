"""Writes the pack. It holds nothing from after the close, so it comes out the same each time."""

import re
import shutil
from datetime import UTC
from importlib.resources import files as files_of
from pathlib import Path, PurePosixPath
from string import Template
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, deliveries
from pdq_assets.history.events import MonthClosed, RulesAdopted
from pdq_assets.history.journal import Entry, latest
from pdq_assets.history.moment import close_of
from pdq_assets.model.conversion import RECENT_DAYS
from pdq_assets.model.query import Query
from pdq_assets.model.view import View, open_view
from pdq_assets.project.exact_text import write_csv
from pdq_assets.project.folder import RULES_FILE, Project, contract_file
from pdq_assets.project.masking import WITHHELD
from pdq_assets.project.money import by_currency
from pdq_assets.queries.catalogue.secrets import without_secrets
from pdq_assets.queries.pack.tables import in_month, pack_tables
from pdq_assets.queries.reports.caveats import caveats
from pdq_assets.queries.reports.closing import totals_of_close
from pdq_assets.queries.reports.management import management_report
from pdq_assets.queries.reports.page import render_page
from pdq_assets.queries.reports.workbook import write_workbook
from pdq_resources.errors import PdqError
from pdq_resources.files import temporary_folder
from pdq_resources.object_store import sha256_of

_MASKED = """\
Sensitive values read ****, and text that may quote them is withheld. For that reason the rules, the
contracts and the files of some sources are left out; the files' hashes are in files.csv."""


def write_pack(project: Project, month: str, path: Path) -> None:
    """A masked project gives a pack without its sensitive values."""
    close = close_of(project, month, f"A pack is of a closed month: `pdq close {month}` closes it.")
    if hidden := project.masks.hidden_from_totals():
        raise PdqError(
            f"A pack cannot be added up without {' and '.join(hidden)}, which is sensitive here",
            remedy="Pass --unmasked to include sensitive values.",
        )
    with temporary_folder() as folder, open_view(project, close.event.through) as view:
        files = deliveries(project, until=view.batches_until)
        copies = _copy_files(view, month, files, folder)
        for name, query in pack_tables(view, close.event, files, copies).items():
            write_csv(view.connection, query, folder / name)
        report = management_report(view, month, query=Query.parse(view, period=month))
        write_workbook(view, report, folder / "report.xlsx")
        texts = _settings(view) | {
            "report.html": render_page(view, report),
            "README.txt": _read_me(view, close),
            "verify.py": _resource("verify.py"),
        }
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        _zip(folder, path, close)


def _copy_files(view: View, month: str, files: list[Delivery], folder: Path) -> dict[int, str]:
    """Those that have a row in the month, or may have, as they arrived. Gives their places.

    The budgets and rates go too, unless a budget might name what is masked.
    """
    query = f"""
        SELECT DISTINCT delivery FROM payments
        WHERE {in_month(month)} OR {in_month(month, "file_paid_on")} OR paid_on IS NULL
        UNION SELECT delivery FROM recorded_budgets WHERE {not view.project.masks}
        UNION SELECT delivery FROM recorded_rates WHERE {in_month(month)}
            OR {in_month(month, f"paid_on + {RECENT_DAYS}")}
    """
    of_month = {number for (number,) in view.connection.execute(query).fetchall()}
    copies = {}
    for file in files:
        is_wanted = file.number in of_month or file.state == "parked"
        if is_wanted and file.landed.object and not view.project.masks.hides_any(file.source):
            name = re.sub(r"[^\w.-]+", "_", PurePosixPath(file.name).name)[-60:]
            copies[file.number] = place = f"files/{file.number}-{name}"
            (folder / "files").mkdir(exist_ok=True)
            shutil.copyfile(view.project.unmasked.store.path(file.landed.object), folder / place)
    return copies


def _settings(view: View) -> dict[str, str]:
    """The rules and contracts that the figures were counted by, as people wrote them."""
    project = view.project
    if project.masks.hides_in_payments:
        return {RULES_FILE: f"# {WITHHELD}\n"}
    rules = latest(project, RulesAdopted, until=view.batches_until)
    texts = {RULES_FILE: rules.event.text if rules else "default: include\n"} | {
        contract_file(source): adopted.text
        for source, adopted in adopted_contracts(project, view.batches_until).items()
        if not project.masks.hides_any(source)
    }
    return {name: without_secrets(project, text) for name, text in texts.items()}


def _read_me(view: View, close: Entry[MonthClosed]) -> str:
    totals = totals_of_close(close.event)
    [stored] = view.project.log.read(after=close.seq - 1, until=close.seq)
    notes = [*caveats(view), *([_MASKED] if view.project.masks else [])]
    return Template(_resource("README.txt")).substitute(
        month=close.event.month,
        total=by_currency({currency: figure.amount for currency, figure in totals.items()}),
        actor=f"{close.event.proposed_by}, approved by {close.actor},"
        if close.event.proposed_by
        else close.actor,
        at=f"{close.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        event=close.seq,
        hash=stored.hash,
        notes="".join(f"\n{note}\n" for note in notes),
    )


def _resource(name: str) -> str:
    return files_of(__package__).joinpath(name).read_text(encoding="utf-8")


def _zip(folder: Path, path: Path, close: Entry[MonthClosed]) -> None:
    names = sorted(
        each.relative_to(folder).as_posix() for each in folder.rglob("*") if each.is_file()
    )
    sums = "".join(f"{sha256_of(folder / name)}  {name}\n" for name in names)
    (folder / "SHA256SUMS").write_bytes(sums.encode())
    with ZipFile(path, "w") as archive:
        for name in (*names, "SHA256SUMS"):
            member = ZipInfo(name, close.at.timetuple()[:6])
            member.compress_type, member.external_attr = ZIP_DEFLATED, 0o100644 << 16
            member.file_size = (folder / name).stat().st_size  # so that a large one gets ZIP64
            with (folder / name).open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
