"""What the routes that show the catalogue share: the visitor's veil, and its refusals."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, HTTPException

from pdq_assets.catalogue.records import Unknown
from pdq_assets.catalogue.veil import Veil
from pdq_assets.console.context import CurrentProject, Viewer
from pdq_assets.deciding.conflicts import AlreadyDecided
from resources.errors import PdqError


def _veil(project: CurrentProject, visitor: Viewer) -> Veil:
    return Veil(project, sees_sensitive=visitor.sees_sensitive)


CurrentVeil = Annotated[Veil, Depends(_veil)]


def _refusals(veil: CurrentVeil) -> Iterator[None]:
    try:
        yield
    except PdqError as error:
        status = {Unknown: 404, AlreadyDecided: 409}.get(type(error), 422)
        raise HTTPException(status, veil.plain(str(error))) from None


VEILED_REFUSALS = Depends(_refusals, scope="function")
