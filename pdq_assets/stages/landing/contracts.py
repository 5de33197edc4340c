"""Adopts edited contracts into the log. A bad one is refused, and the last good one stays."""

from dataclasses import dataclass, field

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.edits import notice_edited_settings, record_adoption
from pdq_assets.history.events import ContractAdopted
from pdq_assets.project import yaml_file
from pdq_assets.project.contract import NAME_RULE, Contract, is_name, slug
from pdq_assets.project.folder import Project, contract_file, messages
from pdq_assets.project.settings import UNKNOWN_CURRENCY
from pdq_resources.errors import PdqError


@dataclass
class ContractReview:
    current: dict[str, ContractAdopted]  # what will be in force once `edited` is adopted
    edited: list[ContractAdopted] = field(default_factory=list)
    refusals: list[PdqError] = field(default_factory=list)

    @property
    def contracts(self) -> dict[str, Contract]:
        return {source: kept.contract for source, kept in self.current.items()}


def read_contract(project: Project, source: str) -> ContractAdopted:
    name = contract_file(source)
    if not is_name(source):
        raise PdqError(f"{source!r} cannot name a source", place=name, remedy=NAME_RULE)
    text = project.text_of(name)
    contract = yaml_file.parse(text, name, Contract)
    currency = contract.currency or project.settings.currency or UNKNOWN_CURRENCY
    return ContractAdopted(source=source, text=text, contract=contract, default_currency=currency)


def refuse_similar_name(source: str, others: list[str]) -> None:
    for other in others:
        if other != source and slug(other) == slug(source):
            raise PdqError(
                f"its name is too like that of the source {other}",
                place=contract_file(source),
                remedy="Use that source, or choose another name.",
            )


def review_contracts(project: Project) -> ContractReview:
    review = ContractReview(adopted_contracts(project))
    for source in project.sources_in_folder():
        try:
            if source not in review.current:
                refuse_similar_name(source, list(review.current))
            written = read_contract(project, source)
        except PdqError as refusal:
            review.refusals.append(refusal)
            continue
        if written != review.current.get(source):
            review.current[source] = written
            review.edited.append(written)
    return review


def adopt_contracts(project: Project) -> ContractReview:
    notice_edited_settings(project)
    review = review_contracts(project)
    for edited in review.edited:
        record_adoption(project, edited, {contract_file(edited.source): edited.text})
        messages.info("Adopted %s.", contract_file(edited.source))
    return review
