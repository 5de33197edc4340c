"""Holds a file to the types that models need, so that its drift never stops other files' loads."""

from collections.abc import Collection

from pdq_assets.history.events import ModelsAdopted
from pdq_assets.history.journal import latest
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project, contract_file
from pdq_assets.project.model import mapped_fields, model_file
from pdq_assets.project.structure import FieldPath, find_path, join_path, split_path
from pdq_assets.staging.documents import Shape
from pdq_assets.staging.kinds import OBJECT, OBJECTS, feeds
from pdq_assets.staging.survey import XML_TEXT
from resources.errors import PdqError
from resources.warehouses.definition import DataType


def outgrown(
    project: Project, source: str, name: str, contract: Contract, shape: Shape | None
) -> PdqError | None:
    """Why the file cannot feed a model. A declared field was already held to its own type."""
    adopted = latest(project, ModelsAdopted) if shape else None
    if adopted is None or shape is None:
        return None
    kinds = {split_path(path): found for path, found in shape.items()}
    declared = list(map(split_path, contract.declared_types))
    for field in mapped_fields(source, adopted.event.models):
        path = split_path(field.path)
        is_declared = find_path(path, declared) or find_path((*path, XML_TEXT), declared)
        if not is_declared and not _fits(kinds, path, field.type):
            return PdqError(
                f'"{join_path(path)}" is not always {field.type},'
                f" which {model_file(field.model)} needs",
                place=name,
                remedy="Correct the file, or give that field's type under `structure` in"
                f" {contract_file(source)} and change the model to suit.",
            )
    return None


def _fits(kinds: dict[FieldPath, tuple[str, ...]], path: FieldPath, needed: DataType) -> bool:
    def at(wanted: FieldPath) -> Collection[str]:
        return kinds.get(find_path(wanted, kinds) or wanted, ())

    has_bare_text = path[-1] == XML_TEXT and set(at(path[:-1])) - {OBJECT, OBJECTS}
    return not has_bare_text and (needed == "json" or not at(path) or feeds(at(path), needed))
