"""A source's own page, where what holds for all its files is mended."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from pdq_assets.authoring.editing import files
from pdq_assets.authoring.editing.source import save_source
from pdq_assets.console.context import Admin, CurrentProject, render
from pdq_assets.console.reading import Controls, form_values
from pdq_assets.history.deliveries import deliveries, other_headers
from pdq_assets.history.events import RunRequested
from pdq_assets.history.journal import person, record
from pdq_assets.project.folder import Project, contract_file
from pdq_assets.queries.catalogue.records import Unknown
from pdq_assets.stages.landing.contracts import read_contract, review_contracts

router = APIRouter(prefix="/sources")


@router.get("/{source}")
def show_source(request: Request, project: CurrentProject, _: Admin, source: str) -> HTMLResponse:
    version = _written(project, source).version
    contract = read_contract(project, source).contract
    landed = deliveries(project, source)
    headers = [
        *(header for file in landed for header in file.headers_used.values()),
        *other_headers(landed),
        *(each for own in contract.dimensions.values() for each in own),
    ]
    contracts = review_contracts(project).contracts
    return render(
        request,
        "deliveries/source.html",
        source=source,
        version=version,
        contract=contract,
        controls=Controls.of(contract),
        headers=list(dict.fromkeys(headers)),
        default_currency=project.settings.currency,
        **form_values(contracts),
    )


@router.post("/{source}")
def save(project: CurrentProject, _: Admin, source: str, form: dict[str, str]) -> dict[str, str]:
    _written(project, source)
    # What the page has no control for stays as it is.
    controls = Controls({**Controls.of(read_contract(project, source).contract).values, **form})
    meaning: dict[str, object] = {
        name: controls.get(name)
        for name in ("role", "spending", "kind", "when_unclear", "twins", "bad_rows")
        if name in form
    }
    if "currency_code" in form:
        meaning["currency"] = form["currency_code"].strip().upper() or None
    if "already_paid" in form:
        meaning["already_paid"] = {"yes": True, "no": False}.get(form["already_paid"])
    version = form.get("version", "")
    save_source(project, source, version, meaning, controls.layout, controls.dimensions)
    record(project, RunRequested(), person())
    return {"message": f"Saved. A run will count the files of {source} again."}


def _written(project: Project, source: str) -> files.Written:
    if source not in project.sources_in_folder():
        raise Unknown(f"There is no source {source}")
    return files.read(project, contract_file(source))
