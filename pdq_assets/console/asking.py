"""The options of `pdq report`, as a page or an API route takes them."""

from fastapi import HTTPException
from pydantic import BaseModel, Field

from pdq_assets.console.context import When
from pdq_assets.model.query import Query
from pdq_assets.model.view import View
from pdq_assets.project.masking import MaskingPolicy
from pdq_assets.queries.cached_view.search import Narrowing, Text


class AsOf(BaseModel):
    as_of: When = Field(default=None, description="An event number, a time, or a closed month.")


class Asked(Narrowing, AsOf):
    by: list[Text] = Field(
        default=["category"],
        description="A field, a dimension, month, quarter, year or fiscal_year; or several.",
    )
    compare: Text | None = Field(
        default=None, description="previous-year, previous-period or budget."
    )

    def query(self, view: View) -> Query:
        return Query.parse(
            view,
            by=dict.fromkeys(",".join(self.by).split(",")),
            period=self.period,
            where=self.where,
            compare=self.compare,
            in_=self.in_,
            as_of=self.as_of,
        )


def hidden_from_reports(masks: MaskingPolicy) -> list[str]:
    return masks.hidden_from_totals("category")


def refuse_if_masked(masks: MaskingPolicy) -> None:
    refuse_to_reveal("report", hidden_from_reports(masks))


def refuse_to_reveal(page: str, hidden: list[str]) -> None:
    if hidden:
        raise HTTPException(
            403,
            f"The {page} would give away what is sensitive here ({', '.join(hidden)}),"
            " so it needs the role reviewer.",
        )
