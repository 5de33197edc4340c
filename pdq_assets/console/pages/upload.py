"""Uploading files, previewing how they read, and adding them. A landed file is mended so too."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from pdq_assets.console import uploads
from pdq_assets.console.addresses import address
from pdq_assets.console.context import Admin, CurrentProject, render
from pdq_assets.console.reading import NEW_SOURCE, WITHOUT, Controls, form_values
from pdq_assets.console.remedies import answers_for
from pdq_assets.history.events import RunRequested
from pdq_assets.history.journal import person, record
from pdq_assets.project.contract import Role
from pdq_assets.project.folder import Project
from pdq_assets.project.remedies import options_in
from pdq_assets.project.wording import counted
from pdq_assets.queries.catalogue.deliveries import has_figures, numbered, replaceable
from pdq_assets.queries.catalogue.preview import Rows, as_written, counted_twice, preview
from pdq_assets.stages.landing.contracts import review_contracts
from pdq_assets.stages.staging.addition import Addition, carry_out, plan_addition
from pdq_resources.errors import PdqError, UsageError

router = APIRouter()

NEW_DATA, OVERLAPS = "new", "overlaps"
LEAVE = "leave:"  # before the name of a file that is not for this source

# Two additions at once could both draft one contract, or take one name in the inbox.
_adding = threading.Lock()


@dataclass(frozen=True)
class UploadOptions:
    """What `pdq add` takes as options. They are in the preview's address, and so in its form."""

    source: str  # an existing one
    new_source: str
    role: Role | None
    standing: str  # NEW_DATA, OVERLAPS, or the number of the delivery that it replaces
    mending: bool  # the file has landed already
    controls: Controls

    def among(self, files: Sequence[Path]) -> list[Path]:
        return [file for file in files if not self.controls.get(LEAVE + file.name)]

    def planned(self, project: Project, files: Sequence[Path]) -> Addition:
        source, role = (self.source, None) if self.source else (self.new_source, self.role)
        replaces = [] if self.standing in ("", NEW_DATA, OVERLAPS) else [self.standing]
        if not files:
            raise UsageError("Every file is left out", remedy="Keep at least one.")
        if not (self.source or role):
            raise UsageError("A new source needs its role", remedy="Choose what it holds.")
        return plan_addition(
            project,
            files,
            source,
            role,
            self.controls.layout,
            replaces,
            new=self.standing == NEW_DATA,
            overlaps=self.standing == OVERLAPS,
            without=list(self.controls.each(WITHOUT)),
            currency=self.controls.get("currency_code"),  # `currency` names a column
            spending=self.controls.get("spending"),
            dimensions=self.controls.dimensions,
        )

    def carry_out(self, project: Project, addition: Addition) -> None:
        carry_out(project, replace(addition, files=()) if self.mending else addition)


def _choice(
    request: Request,
    _: Admin,
    source: str = "",
    new_source: str = "",
    role: Role | None = None,
    standing: str = "",
    mending: bool = False,
) -> UploadOptions:
    controls = Controls(dict(request.query_params))
    existing = "" if source == NEW_SOURCE else source
    return UploadOptions(existing, new_source.strip(), role, standing, mending, controls)


Chosen = Annotated[UploadOptions, Depends(_choice)]


@router.post("/upload")
async def upload(
    request: Request, project: CurrentProject, _: Admin, name: str, token: str | None = None
) -> dict[str, str]:
    """The body is one file, so that it goes to disk as it comes. A token puts it with others."""
    try:
        token = await uploads.hold(project, name, request.stream(), token)
    except ClientDisconnect:
        raise HTTPException(400, "The upload was cut short.") from None
    return {"url": f"/deliveries/preview/{token}", "token": token}


@router.post("/{number:int}/mend")
def mend(project: CurrentProject, _: Admin, number: int) -> dict[str, str]:
    delivery = numbered(project, number)
    if not delivery.can_be_read_again:
        raise UsageError("There is no file in force to read again", place=delivery.name)
    stored = project.store.path(str(delivery.landed.object))
    token = uploads.hold_copy(project, PurePath(delivery.name).name, stored)
    return {"url": address(f"/deliveries/preview/{token}", source=delivery.source, mending=1)}


@router.get("/preview/{token}")
def show_preview(
    request: Request, project: CurrentProject, choice: Chosen, token: str, shown: str = ""
) -> HTMLResponse:
    from pdq_assets.orchestration.rehearsal import rehearsed  # it brings in every stage

    files = uploads.held(project, token)
    chosen = choice.among(files)
    contracts = review_contracts(project).contracts
    addition, outcome, read, fault = None, None, None, None
    try:
        if choice.source or choice.new_source:
            addition = choice.planned(project, chosen)
            with rehearsed(project, partial(choice.carry_out, addition=addition)) as outcome:
                read = preview(outcome.project, addition, shown)
    except PdqError as error:
        fault = error
    offers = options_in(fault.remedy) if fault else read.file.offers if read else ()
    rows = read.rows if read else _as_written((chosen or files)[0], choice)
    return render(
        request,
        "deliveries/preview.html",
        token=token,
        files=files,
        choice=choice,
        controls=choice.controls,
        earlier=replaceable(project, choice.source) if choice.source in contracts else [],
        addition=addition,
        preview=read,
        outcome=outcome,
        rivals=counted_twice(contracts, addition) if addition else [],
        default_currency=(read and read.adopted.default_currency) or project.settings.currency,
        kept_dimensions=contracts[choice.source].dimensions if choice.source in contracts else {},
        is_refused=bool(fault),
        reason=str(fault or (read.file.reason if read else "")),
        answers=answers_for(offers),
        rows=rows,
        headers=read.headers if read else rows.columns,
        **form_values(contracts),
    )


@router.post("/preview/{token}/add")
def add(project: CurrentProject, choice: Chosen, token: str) -> dict[str, str]:
    with _adding:
        files = uploads.held(project, token)
        chosen = choice.among(files)
        addition = choice.planned(project, chosen)
        choice.carry_out(project, addition)
        uploads.discard(chosen)
    named = chosen[0].name if len(chosen) == 1 else counted(len(chosen), "file")
    if choice.mending:
        record(project, RunRequested(), person())
        return {"message": f"The next run reads {named} again.", "url": "/deliveries"}
    message = f"Added {named} to {addition.source}."
    if chosen != files:
        return {"message": f"{message} Now the rest.", "url": f"/deliveries/preview/{token}"}
    return {"message": message, "url": "/deliveries" if has_figures(project) else "/start"}


@router.post("/preview/{token}/discard")
def discard(project: CurrentProject, _: Admin, token: str) -> dict[str, str]:
    uploads.discard(uploads.held(project, token))
    return {"message": "Discarded. Nothing was changed.", "url": "/deliveries"}


def _as_written(file: Path, choice: UploadOptions) -> Rows:
    try:
        return as_written(file, choice.controls.layout.format)
    except UsageError:  # one of the options is what is at fault
        return Rows()
