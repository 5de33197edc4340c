"""The Deliveries pages: the files, each one's history, and what an admin can do about it."""

from collections import Counter

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from pdq_assets.console.context import (
    MAX_UPLOAD_BYTES,
    Admin,
    CurrentProject,
    Figures,
    Page,
    render,
)
from pdq_assets.console.pages import upload
from pdq_assets.console.reading import form_values
from pdq_assets.console.recounting import count_again
from pdq_assets.history.deliveries import State
from pdq_assets.history.events import FileRetried, PaymentDecided
from pdq_assets.history.journal import person, record
from pdq_assets.model.deciding import requests
from pdq_assets.queries.catalogue import deliveries
from pdq_assets.queries.catalogue.decisions import numbered_decision
from pdq_assets.queries.catalogue.records import Window
from pdq_assets.queries.catalogue.replacements import PAGE_ROWS, replacements
from pdq_assets.queries.catalogue.secrets import without_secrets
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.stages.landing.intake import standing_faults
from pdq_assets.stages.staging.addition import declaration
from pdq_resources.errors import UsageError

PAGE_SIZE = 50

router = APIRouter(prefix="/deliveries")
router.include_router(upload.router)


class Withdrawal(BaseModel):
    reason: str = Field(default="", max_length=requests.MAX_TEXT_CHARACTERS)


class FileAnswer(BaseModel):
    standing: str = Field(min_length=1)  # as in the upload's form


@router.get("")
def list_files(
    request: Request,
    project: CurrentProject,
    source: str | None = None,
    state: State | None = None,
    search: str = "",
    page: Page = 1,
) -> HTMLResponse:
    matching = deliveries.find_deliveries(project, source, None, search)
    newest_first = [d for d in reversed(matching) if state in (None, d.state)]
    window = Window(offset=(page - 1) * PAGE_SIZE, limit=PAGE_SIZE)
    contracts = review_contracts(project).contracts
    return render(
        request,
        "deliveries/list.html",
        files=window.describing(newest_first, lambda each: deliveries.summary(project, each)),
        counts=Counter(delivery.state for delivery in matching),
        waiting=deliveries.waiting_files(project, contracts),
        faults={
            name: without_secrets(project, text) for name, text in standing_faults(project).items()
        },
        source=source,
        state=state,
        search=search,
        page=page,
        most_bytes=MAX_UPLOAD_BYTES,
        **form_values(contracts),
    )


@router.get("/{number:int}")
def show_file(
    request: Request, project: CurrentProject, figures: Figures, number: int, page: Page = 1
) -> HTMLResponse:
    delivery = deliveries.numbered(project, number)
    with figures.view() as view:
        replaced, replaced_count = replacements(view, number, page)
    is_unclear = delivery.state == "parked" and not delivery.is_parked_by_fault
    return render(
        request,
        "deliveries/file.html",
        file=deliveries.detail(project, delivery),
        replaced=replaced,
        paging=(page, PAGE_ROWS, replaced_count),
        in_force=delivery.in_force,
        can_retry=delivery.is_parked_by_fault,
        can_mend=delivery.can_be_read_again,
        is_unclear=is_unclear,
        earlier=deliveries.replaceable(project, delivery.source, number) if is_unclear else [],
    )


@router.post("/{number:int}/retry")
def retry(project: CurrentProject, _: Admin, number: int) -> dict[str, str]:
    delivery = deliveries.numbered(project, number)
    if not delivery.is_parked_by_fault:
        raise UsageError("It is not parked by a fault", place=delivery.name)
    record(project, FileRetried(delivery=number), person())
    return {"message": f"The next run will try {delivery.name} again."}


@router.post("/{number:int}/withdraw")
def withdraw(project: CurrentProject, _: Admin, number: int, body: Withdrawal) -> dict[str, str]:
    delivery = deliveries.numbered(project, number)
    if not delivery.in_force:
        raise UsageError(f"It is not in force. {delivery.reason}", place=delivery.name)
    requests.decide(project, [requests.Request("withdraw", str(number), reason=body.reason)])
    count_again(project)
    return {"message": f"Withdrew {delivery.name}.", "url": f"/deliveries/{number}"}


@router.post("/{number:int}/settle")
def settle(project: CurrentProject, _: Admin, number: int, body: FileAnswer) -> dict[str, str]:
    """What `pdq add --new`, `--overlaps` and `--replaces` say, of a file that has landed."""
    delivery = deliveries.numbered(project, number)
    if delivery.state != "parked" or not delivery.staged:
        raise UsageError("It is not parked for being unclear", place=delivery.name)
    replaces = [] if body.standing in (upload.NEW_DATA, upload.OVERLAPS) else [body.standing]
    declared = declaration(
        project,
        delivery.source,
        delivery.name,
        delivery.sha256,
        replaces,
        body.standing == upload.OVERLAPS,
    )
    record(project, declared, person())
    count_again(project)
    return {"message": f"{delivery.name} is now {deliveries.numbered(project, number).state}."}


@router.post("/undo/{event:int}")
def undo(project: CurrentProject, _: Admin, event: int) -> dict[str, str]:
    if isinstance(numbered_decision(project, event), PaymentDecided):
        raise UsageError(f"Event {event} is not a decision on a file")
    requests.undo(project, event)
    count_again(project)
    return {"message": "Undone."}
