"""What is sensitive in each source, whichever contract, tag or model says so, or once did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import TypeVar

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.events import ContractAdopted, FileOptionsGiven, ModelsAdopted
from pdq_assets.history.journal import latest, replay
from pdq_assets.project import yaml_file
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project, yaml_files
from pdq_assets.project.masking import MaskingPolicy
from pdq_assets.project.model import MODELS_FOLDER, ModelDefinition, mapped_fields
from pdq_assets.project.structure import plain_path, split_path
from pdq_resources.errors import PdqError

# After the name of a header that would otherwise be that of a payment field.
IN_FILE = " in file"

Contracts = Mapping[str, Contract]
Models = Mapping[str, ModelDefinition]
Written = TypeVar("Written", Contract, ModelDefinition)


def masking_policy(project: Project) -> MaskingPolicy:
    """From what is adopted and what is written, so that marking a field hides it at once."""
    adopted = guarded_contracts(project)
    written = adopted | _in_folder(project, "sources", Contract)
    written = with_marks(written, _in_folder(project, MODELS_FOLDER, ModelDefinition))
    return MaskingPolicy((*adopted.items(), *guarded_contracts(project, written).items()))


def guarded_contracts(project: Project, contracts: Contracts | None = None) -> dict[str, Contract]:
    """These contracts, or the adopted ones, with all that is sensitive listed in `sensitive`."""
    if contracts is None:
        contracts = {name: kept.contract for name, kept in adopted_contracts(project).items()}
    adopted = latest(project, ModelsAdopted)
    models = adopted.event.models if adopted else {}
    return with_marks(with_past_marks(project, contracts, models), models)


def with_marks(contracts: Contracts, models: Models) -> dict[str, Contract]:
    return {
        source: _with_dimensions(
            _listing(contract, _names(marked_paths(source, contract, models))), contract
        )
        for source, contract in contracts.items()
    }


def marked_paths(source: str, contract: Contract, models: Models) -> Iterator[str]:
    """The fields with a `sensitivity` that masks, and those that feed a sensitive attribute."""
    declared = contract.structure.fields if contract.structure else {}
    yield from (path for path, field in declared.items() if field.is_masked)
    yield from (field.path for field in mapped_fields(source, models) if field.is_sensitive)


def with_past_marks(project: Project, contracts: Contracts, models: Models) -> dict[str, Contract]:
    """Unmapping a field, from an attribute, a payment field or a dimension, does not unmask it."""
    versions = [*(entry.event.models for entry in replay(project, ModelsAdopted)), models]
    mapped = defaultdict(list)  # by each contract there has been, and for single files
    earlier = defaultdict(list)
    for entry in replay(project, ContractAdopted):
        mapped[entry.event.source].append(entry.event.contract.columns)
        earlier[entry.event.source].append(entry.event.contract)
    for given in replay(project, FileOptionsGiven):
        mapped[given.event.source].append(given.event.options.columns)
    guarded = {}
    for source, contract in contracts.items():
        contract = _listing(contract, _names(_unmapped_paths(source, contract, versions)))
        marked = with_marks({source: contract}, models)[source]
        for columns in mapped[source]:
            then = marked.model_copy(update={"columns": columns})
            for field, headers in then.columns.items():
                if set(headers) - {*contract.columns.get(field, ())} and then.is_sensitive(field):
                    contract = _listing(contract, (field, *headers))
        guarded[source] = _with_dimensions(contract, contract, *earlier[source])
    return guarded


def _unmapped_paths(source: str, contract: Contract, versions: Sequence[Models]) -> list[str]:
    """Fields that fed a sensitive attribute and are no longer mapped to it. They stay masked.

    To unmask one, clear the mark while it is still mapped, or give it an open `sensitivity`.
    """
    marks: dict[tuple[str, str, str], bool] = {}
    for models in versions:
        now = {(f.path, f.model, f.target): f.is_sensitive for f in mapped_fields(source, models)}
        marks |= now
    declared = contract.structure.fields if contract.structure else {}
    opened = {path for path, field in declared.items() if field.sensitivity and not field.is_masked}
    return sorted({fed[0] for fed, marked in marks.items() if marked and fed not in now} - opened)


def _with_dimensions(contract: Contract, *versions: Contract) -> Contract:
    """Listing a dimension by its name lists the headers that it has in these versions."""
    dimensions = (each for version in versions for each in version.dimensions.items())
    fed = (headers for name, headers in dimensions if contract.is_sensitive(name))
    return _listing(contract, chain.from_iterable(fed))


def _names(paths: Iterable[str]) -> Iterator[str]:
    return (".".join(plain_path(split_path(path))).removesuffix(IN_FILE) for path in paths)


def _listing(contract: Contract, names: Iterable[str]) -> Contract:
    listed = tuple(dict.fromkeys((*contract.sensitive, *names)))
    return contract.model_copy(update={"sensitive": listed})


def _in_folder(project: Project, folder: str, kind: type[Written]) -> dict[str, Written]:
    found = {}
    for path in yaml_files(project.root / folder):
        with suppress(PdqError):  # a run reports it
            name = f"{folder}/{path.name}"
            found[path.stem] = yaml_file.parse(project.text_of(name), name, kind)
    return found
