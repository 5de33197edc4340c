"""Adding files to a source: worked out in full, and only then carried out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, FileNames, deliveries, other_headers
from pdq_assets.history.edits import record_saves
from pdq_assets.history.events import FileDecided, FileDeclared, FileOptionsGiven
from pdq_assets.history.journal import person, record_all
from pdq_assets.project import yaml_file
from pdq_assets.project.contract import NAME_RULE, Contract, Role, is_name
from pdq_assets.project.faults import first_fault
from pdq_assets.project.file_options import FileOptions
from pdq_assets.project.folder import Project, contract_file
from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import Layout
from pdq_assets.stages.landing.adding import add_to_inbox, refuse_ignored
from pdq_assets.stages.landing.contracts import read_contract, refuse_similar_name
from pdq_resources.errors import PdqError, UsageError
from pdq_resources.object_store import sha256_of


@dataclass(frozen=True)
class Addition:
    source: str
    files: Sequence[Path]
    contract: Contract
    text: str  # of the contract, drafted or amended if need be
    earlier_text: str | None  # None for a new source
    decisions: Sequence[FileDecided]
    lacks_currency: bool  # said only of a new source
    advice: Sequence[str]


def plan_addition(
    project: Project,
    files: Sequence[Path],
    source: str,
    role: Role | None,
    layout: Layout,
    replaces: Sequence[str] = (),
    *,
    new: bool = False,
    overlaps: bool = False,
    without: Sequence[str] = (),
    currency: str | None = None,
    spending: str | None = None,
    dimensions: Mapping[str, Sequence[str]] | None = None,
) -> Addition:
    """Changes nothing. Options draft a new source's contract; later, they are the files' own."""
    from pdq_assets.stages.staging.dimensions import advice_on_dimensions, with_dimensions

    if not is_name(source):
        raise UsageError(f"{source!r} cannot name a source", remedy=NAME_RULE)
    if replaces and (new or len(files) > 1):
        raise UsageError("--replaces takes one new file, and cannot go with --new")
    if overlaps and (new or replaces):
        raise UsageError("--overlaps cannot go with --new or --replaces")
    refuse_ignored(files)
    name = contract_file(source)
    before = project.text_of(name) if (project.root / name).exists() else None
    given = {"currency": currency and currency.strip().upper(), "spending": spending}
    meaning = {setting: value for setting, value in given.items() if value}
    options = FileOptions()
    if before is None:
        text = _drafted(project, source, files, role, layout, meaning)
    else:
        written = read_contract(project, source).contract
        if written.holds_payments:
            options = _options(layout, meaning, without)
        elif any(getattr(written, setting) != value for setting, value in meaning.items()):
            raise UsageError(
                f"{source} holds no payments, so its files have one currency and sign",
                remedy=f"Use another source, or change {name}.",
            )
        text = _amended(project, source, files, role, layout)
    text = with_dimensions(text, yaml_file.parse(text, name, Contract), dimensions or {})
    contract = yaml_file.parse(text, name, Contract)
    advice = advice_on_dimensions(
        files, options.over(contract), dimensions or {}, is_new=before is None
    )
    decisions: list[FileDecided] = []
    for file in files if replaces or new or overlaps or options != FileOptions() else ():
        sha256 = sha256_of(file)
        if own := _options_given(project, source, file.name, sha256, options):
            decisions.append(own)
        if replaces or new or overlaps:
            decisions.append(declaration(project, source, file.name, sha256, replaces, overlaps))
    has_currency = contract.currency or project.settings.currency
    lacks_currency = before is None and contract.holds_payments and not has_currency
    return Addition(source, files, contract, text, before, decisions, lacks_currency, advice)


def carry_out(project: Project, addition: Addition) -> None:
    if addition.text != addition.earlier_text:
        file = project.root / contract_file(addition.source)
        file.parent.mkdir(exist_ok=True)
        file.write_text(addition.text, encoding="utf-8")
        record_saves(project, {contract_file(addition.source): addition.text})
    record_all(project, addition.decisions, person())
    if addition.files:
        add_to_inbox(project, addition.source, addition.contract, addition.files)


def declaration(
    project: Project,
    source: str,
    name: str,
    sha256: str,
    replaces: Sequence[str],
    overlaps: bool = False,
) -> FileDeclared:
    """That these bytes replace the files named, or overlap others, or else are new data."""
    # A parked copy of the new file may have the very name of the one that it replaces.
    others = [d for d in deliveries(project) if replaces and d.sha256 != sha256]
    own = [d for d in others if d.source == source]
    numbers = []
    for reference in replaces:
        try:
            numbers.append(FileNames(own).find(reference).number)
        except PdqError:
            numbers.append(FileNames(others).find(reference).number)
    return FileDeclared(
        source=source,
        name=name,
        sha256=sha256,
        replaces=tuple(numbers),
        overlaps=overlaps,
        restores=_withdrawn(_copies(project, source, sha256)),
    )


def _options(layout: Layout, meaning: Mapping[str, str], without: Sequence[str]) -> FileOptions:
    try:
        return FileOptions.model_validate({**dict(layout), **meaning, "without": without})
    except ValidationError as error:
        raise UsageError(first_fault(error)) from None


def _options_given(
    project: Project, source: str, name: str, sha256: str, options: FileOptions
) -> FileOptionsGiven | None:
    """None if they only repeat what the contract, and earlier options for these bytes, say."""
    if options == FileOptions():
        return None
    copies, written = _copies(project, source, sha256), read_contract(project, source)
    contract = (copies[0].under(written) if copies else written).contract
    # Where the contract names a currency column, the option says that this file needs none.
    says_more = options.without or (options.currency and contract.columns.get("currency"))
    if options.over(contract) == contract and not says_more:
        return None
    return FileOptionsGiven(
        source=source, name=name, sha256=sha256, options=options, restores=_withdrawn(copies)
    )


def _copies(project: Project, source: str, sha256: str) -> list[Delivery]:
    return [d for d in deliveries(project, source) if d.sha256 == sha256 and not d.is_copy]


def _withdrawn(copies: Sequence[Delivery]) -> tuple[int, ...]:
    """Someone who says how a withdrawn file is to count means it to count again."""
    return (copies[-1].number,) if copies and all(d.withdrawal for d in copies) else ()


def _drafted(
    project: Project,
    source: str,
    files: Sequence[Path],
    role: Role | None,
    layout: Layout,
    meaning: Mapping[str, str],
) -> str:
    from pdq_assets.stages.staging.drafting import draft_contract

    others = sorted({*project.sources_in_folder(), *adopted_contracts(project)} - {source})
    refuse_similar_name(source, others)
    if role is None and others:
        raise UsageError(
            f"{source} is a new source beside {', '.join(others)}, so it needs --role",
            remedy="Say `orders` if the report should count its payments too, `payouts` if they"
            " settle orders (a bank statement, say), `budget`, `rates` or `other`.",
        )
    return draft_contract(source, files, role or "orders", layout, meaning)


def _amended(
    project: Project, source: str, files: Sequence[Path], role: Role | None, layout: Layout
) -> str:
    """Of a payments source's options, the contract takes only a header that was plainly renamed."""
    written = read_contract(project, source)
    if role not in (None, written.contract.role):
        raise UsageError(
            f"{source} holds {written.contract.role}, not {role}",
            remedy=f"Use another source, or change `role` in {contract_file(source)}.",
        )
    if layout == Layout():
        return written.text
    from pdq_assets.stages.staging.dimensions import has_column, plans_of
    from pdq_assets.stages.staging.drafting import amend_contract

    if written.contract.holds_payments:
        plans = plans_of(files[0], FileOptions(**dict(layout)).over(written.contract))
        sha256 = sha256_of(files[0])
        usual = other_headers(d for d in deliveries(project, source) if d.sha256 != sha256)
        layout = Layout(
            columns={
                field: headers
                for field, headers in layout.columns.items()
                if (earlier := written.contract.columns.get(field))
                and has_column(plans, headers)
                and not has_column(plans, earlier)
                and set(map(header_key, usual)).isdisjoint(map(header_key, headers))
            }
        )
    return amend_contract(written.text, written.contract, layout)
