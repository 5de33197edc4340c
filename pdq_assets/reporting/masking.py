"""Hides sensitive fields from people who may not see them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pdq_assets.history.sensitive import guarded_contracts, sensitive_fields
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project
from pdq_assets.reporting.management import Report
from pdq_assets.reporting.spending import LeftOut, Spending
from pdq_assets.reporting.totals import added_up
from resources.sql import literal, literals

MASK = "••••"


@dataclass(frozen=True)
class Masks:
    contracts: Mapping[str, Contract] = field(default_factory=dict)  # those that mark something

    @classmethod
    def of(cls, project: Project) -> "Masks":
        paying = {n: c for n, c in guarded_contracts(project).items() if c.holds_payments}
        return cls({name: contract for name, contract in paying.items() if contract.sensitive})

    def __bool__(self) -> bool:
        return bool(self.contracts)

    @property
    def fields(self) -> set[str]:
        """The payment fields that are masked in any source."""
        return sensitive_fields(self.contracts.values())

    def row(self, row: Mapping[str, Any], source: str | None = None) -> dict[str, Any]:
        contract = self.contracts.get(source or row["source"])
        return {
            name: MASK if contract and contract.is_sensitive(name) else value
            for name, value in row.items()
        }

    def field(self, name: str, value: str) -> str:
        """For a value that another source's may have given."""
        return MASK if name in self.fields else value

    def text(self, text: str) -> str:
        """For free text, which may quote any field of any source."""
        return MASK if self else text

    def report(self, report: Report) -> Report:
        """What is said of an unreadable file may quote any cell of it, so that always goes."""
        gaps = report.gaps
        hidden = {"reason": MASK}
        quiet = replace(
            gaps,
            parked_files=tuple(file.model_copy(update=hidden) for file in gaps.parked_files),
            unfetched=dict.fromkeys(gaps.unfetched, MASK),
            held=[rows._replace(problem=MASK) for rows in gaps.held],
            stranded=[made._replace(reason=self.text(made.reason)) for made in gaps.stranded],
        )
        return replace(report, gaps=quiet, spending=list(map(self._spending, report.spending)))

    def _spending(self, spending: Spending) -> Spending:
        if "payee" in self.fields:
            spending = replace(spending, top_payees={}, payees=0)
        if not self:
            return spending
        causes = added_up(
            ((line.status, line.status_by), line.figure) for line in spending.left_out
        )
        return replace(spending, left_out=[LeftOut(*key, None, of) for key, of in causes.items()])

    def sql(self, name: str, instead: str | None = None) -> str:
        """The column, less the sources that mask it. A filter on that gives nothing away."""
        sources = [source for source, one in self.contracts.items() if one.is_sensitive(name)]
        if not sources:
            return name
        stand_in = "NULL" if instead is None else literal(instead)
        return f"if(source IN {literals(sources)}, {stand_in}, {name})"


NO_MASKS = Masks()
