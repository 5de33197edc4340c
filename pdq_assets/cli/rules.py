"""`pdq rules`."""

import sys
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import click

from pdq_assets.cli.common import current_project, overwrite_option, say
from pdq_assets.cli.listing import format_option, print_listing, print_query, printable
from pdq_assets.history.outputs import writing_output
from pdq_assets.model.view import View, open_view
from pdq_assets.project.folder import RULES_FILE, Project
from pdq_assets.project.wording import counted
from pdq_assets.stages.actuality import audit
from pdq_assets.stages.actuality.adoption import rules_are_edited
from pdq_assets.stages.actuality.audit import AuditFinding
from pdq_assets.stages.actuality.diff import ALL_CHANGES, CHANGES, diff_rules, largest_changes
from pdq_assets.stages.actuality.exporting import export_cases
from pdq_assets.stages.actuality.limits import Limit, over_limit
from pdq_assets.stages.actuality.summary import summary
from pdq_assets.stages.actuality.written_cases import CaseOutcome, CaseResults, try_cases
from pdq_resources.errors import PdqError
from pdq_resources.sql import count, has_rows

# A table is for reading. CSV and JSON have every row and column.
CHANGES_IN_TABLE = 50
FINDINGS_IN_GROUP = 10

_CHANGE_COLUMNS = """payment, id, amount, currency, before, after, rule,
    if(category_before = category_after, category_after,
        category_before || ' -> ' || category_after) AS category,
    description"""
_CASE_COLUMNS = ("event", "payment", "id", "amount", "currency", "decided", "rules_say", "reason")
_HEADINGS = {
    audit.DISAGREES: "Decisions that the rules disagree with",
    audit.NEVER_MATCHES: "Rules that never match",
    audit.SHADOWED: "Rules shadowed by earlier ones",
    audit.UNNECESSARY: "Decisions that the rules have made unnecessary",
}


@click.group()
def rules() -> None:
    """Preview and maintain the rules that say which payments count."""


@rules.command()
@click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="MONEY",
    help="The most that may move: 5%, 10000, or GBP=10000. It can be repeated.",
)
@format_option
def diff(limits: tuple[str, ...], output_format: str) -> None:
    """Show what the edited rules.yaml would change. Adopts nothing.

    Exits with status 1 if more money moves than --limit allows, if `pdq rules test` would fail,
    or if a case that a person decided was right and would become wrong.
    """
    project, allowed = current_project(), list(map(Limit.parse, limits))
    text = _rules_text(project)
    with open_view(project) as view:
        has_payments = has_rows(view.connection, "recorded_rows")
        # With no files, there is no telling which columns they will have.
        found = diff_rules(view, text if has_payments else "")
        faults = list(over_limit(view, allowed))
        if output_format != "table":
            print_query(view.connection, ALL_CHANGES, output_format)
            if has_payments:
                say(summary(found))
        elif has_payments:
            _print_largest_changes(view)
            click.echo("\n".join(map(printable, summary(found).split("\n"))))
    tried = try_cases(project, text)
    if tried.outcomes:
        say("\n".join([tried.headline, *map(str, tried.failures)]))
    if not has_payments:
        faults += tried.exclude_everything
        _say_unseen(tried)
        say("There are no payments to try them on until `pdq run`, so no money was measured.")
    elif rules_are_edited(project):
        say("Nothing was adopted. `pdq run` adopts these rules.")
    for fault in faults:
        say(fault)
    if found.broken_cases or tried.failures or faults:
        sys.exit(1)


@rules.command("test")
@format_option
def test_command(output_format: str) -> None:
    """Try rules.yaml on the cases in NAME.cases.yaml. Needs no data.

    Exits with status 1 if a case fails, if there is none, or if a rule excludes everything.
    """
    project = current_project()
    tried = try_cases(project, _rules_text(project))
    if not tried.outcomes:
        raise PdqError(
            "There are no cases",
            remedy="Write some in rules.cases.yaml, or make them with `pdq rules export`.",
        )
    if output_format != "table":
        print_listing(CaseOutcome._fields, tried.outcomes, output_format)
    elif tried.failures:
        print_listing(CaseOutcome._fields, tried.failures, output_format)
    _say_unseen(tried)
    say("\n".join([tried.headline, *tried.exclude_everything]))
    if tried.failures or tried.exclude_everything:
        sys.exit(1)


@rules.command("export")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="decisions.cases.yaml",
    show_default=True,
)
@click.option("--agreeing", is_flag=True, help="Only those that the rules in force get right.")
@overwrite_option
def export_command(output: Path, agreeing: bool, overwrite: bool) -> None:
    """Write people's decisions as cases for `pdq rules test`, less any sensitive value."""
    project = current_project()
    with writing_output(project, output, overwrite=overwrite) as draft, open_view(project) as view:
        exported = export_cases(view, only_agreeing=agreeing)
        draft.write_text(exported.text, encoding="utf-8")
    say(f"Wrote {counted(exported.cases, 'case')} to {output}.")
    if exported.disagreeing:
        say(f"The rules in force get {exported.disagreeing:,} wrong; --agreeing leaves those out.")
    if exported.withheld:
        say(f"Left out, since they rest on a sensitive value: {exported.withheld:,}.")


@rules.command("audit")
@format_option
def audit_command(output_format: str) -> None:
    """Compare the rules in force with people's decisions, and find those that do nothing."""
    project = current_project()
    with open_view(project) as view:
        findings = audit.audit_rules(view)
    if output_format == "table":
        _print_page(findings)
    else:
        print_listing(AuditFinding._fields, findings, output_format)
    if rules_are_edited(project):
        say(f"These are the rules in force. `pdq rules diff` shows the edits in {RULES_FILE}.")


def _rules_text(project: Project) -> str:
    if not (project.root / RULES_FILE).exists():
        raise PdqError("there is no such file", place=RULES_FILE, remedy="Write the rules in it.")
    return project.text_of(RULES_FILE)


def _say_unseen(tried: CaseResults) -> None:
    if names := ", ".join(f'"{name}"' for name in tried.unseen_columns):
        say(f"No case has {names}, which the rules read. A run refuses a column that no file has.")


def _print_largest_changes(view: View) -> None:
    if changes := count(view.connection, CHANGES):
        largest = f"SELECT {_CHANGE_COLUMNS} {largest_changes(CHANGES_IN_TABLE)}"
        print_query(view.connection, largest, "table")
        _say_if_cut(changes, CHANGES_IN_TABLE)
        click.echo()


def _print_page(findings: Sequence[AuditFinding]) -> None:
    for kind, heading in _HEADINGS.items():
        section = [finding for finding in findings if finding.finding == kind]
        click.echo(f"{heading}: {len(section):,}")
        for rule, group in groupby(section, attrgetter("rule")):
            cases = list(group)
            if cases[0].event is None:
                click.echo(printable(f"  {rule}: {cases[0].detail}"))
            else:
                click.echo("\n" + printable(f"{rule}: {len(cases):,}"))
                first = map(attrgetter(*_CASE_COLUMNS), cases[:FINDINGS_IN_GROUP])
                print_listing(_CASE_COLUMNS, first, "table")
                _say_if_cut(len(cases), FINDINGS_IN_GROUP)
        click.echo()


def _say_if_cut(rows: int, shown: int) -> None:
    if rows > shown:
        click.echo(f"And {rows - shown:,} more; --format csv lists them all.")
