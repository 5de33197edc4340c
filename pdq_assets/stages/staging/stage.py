"""Reads landed files in batches, and records each as staged or parked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import Delivery, by_source, deliveries
from pdq_assets.history.events import ContractAdopted, FileEvent, FileParked, FileStaged
from pdq_assets.history.journal import digest, record_all
from pdq_assets.history.sensitive import masking_policy
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project, messages
from pdq_assets.project.layout import Layout
from pdq_assets.project.progress import track
from pdq_assets.readers.version import READER_VERSION
from pdq_assets.stages.blocks import Block, InBlocks, Outcome
from pdq_assets.stages.landing.batching import in_batches
from pdq_assets.stages.staging.drift import OtherColumns
from pdq_assets.stages.staging.resubmissions import resubmissions
from pdq_resources.threads import in_threads

# Files of these sizes are read side by side. Smaller ones are mostly the interpreter's work, which
# threads only slow down; a larger one keeps several threads busy, or much memory.
_LEAST_MEAN_BYTES, _MOST_BYTES = 2**19, 2**24
_READING_THREADS = 2


def reading_digest(contract: Contract) -> str:
    """Files are read again when this changes."""
    settings = {*Layout.model_fields, "bad_rows", "spending", "key"}
    settings |= {"role"} if contract.is_schedule else set()
    chosen = contract.model_dump(include=settings, exclude_defaults=True)
    return f"{digest(chosen, contract.holds_payments, contract.declared_types)}.{READER_VERSION}"


def stage_files(project: Project) -> None:
    blocks = track(_plan(project), "Staging, batches")
    _finish(project, [_work(project, block) for block in blocks])


def _stored(known: Iterable[Delivery]) -> list[Delivery]:
    return [delivery for delivery in known if delivery.in_force and delivery.landed.object]


def _reading_digests(contracts: Mapping[str, ContractAdopted]) -> Callable[[Delivery], str]:
    usual = cache(lambda source: reading_digest(contracts[source].contract))

    def of(delivery: Delivery) -> str:
        adopted = contracts[delivery.source]
        if (own := delivery.under(adopted)) is adopted:
            return usual(delivery.source)
        # With a currency of its own, a file needs no currency column.
        return (delivery.options.currency or "") + reading_digest(own.contract)

    return of


def _is_pending(delivery: Delivery, read_with: Callable[[Delivery], str]) -> bool:
    return delivery.reading is None or delivery.reading.read_with != read_with(delivery)


def _plan(project: Project) -> list[Block]:
    as_of = project.log.head()
    read_with = _reading_digests(adopted_contracts(project, as_of))
    pending = (d for d in _stored(deliveries(project, until=as_of)) if _is_pending(d, read_with))
    return [
        {"as_of": as_of, "deliveries": [delivery.number for delivery in batch]}
        for batch in in_batches(pending, lambda delivery: delivery.landed.size)
    ]


def _work(project: Project, block: Block) -> Outcome:
    # The readers bring in pandas, which a run with no new file can do without.
    from pdq_assets.stages.staging.one_file import Read, read_delivery, usual_headers

    contracts = adopted_contracts(project, block["as_of"])
    known, wanted = deliveries(project, until=block["as_of"]), set(block["deliveries"])
    files, read_with = [d for d in known if d.number in wanted], _reading_digests(contracts)

    @cache
    def usual(source: str) -> tuple[str, ...]:
        own = _stored(delivery for delivery in known if delivery.source == source)
        return usual_headers(project, contracts[source].contract, own)

    raw = project.store.paths([str(delivery.landed.object) for delivery in files])
    sizes = [delivery.landed.size for delivery in files]
    side_by_side = sum(sizes) > _LEAST_MEAN_BYTES * len(sizes) and max(sizes) < _MOST_BYTES
    with project.scratch() as scratch:

        def read(at: int) -> Read:
            file, rows = files[at], scratch / str(at)
            contract = file.under(contracts[file.source]).contract
            headers = partial(usual, file.source)
            return read_delivery(project, file, raw[at], contract, read_with(file), rows, headers)

        reads = in_threads(read, range(len(files)), _READING_THREADS if side_by_side else 1)
        names = iter(project.store.put_all([each.rows for each in reads if each.rows], "staged"))
    return {
        "files": [
            each.event.model_dump(mode="json", exclude_defaults=True)
            | {"object": next(names) if each.rows else None, "renamed": list(each.renamed_headers)}
            for each in reads
        ],
    }


def _finish(project: Project, outcomes: Sequence[Outcome]) -> None:
    if not outcomes:
        return
    read = {file["delivery"]: file for outcome in outcomes for file in outcome["files"]}
    contracts, policy = adopted_contracts(project), masking_policy(project)
    events: list[FileEvent] = []
    for source, known in by_source(_stored(deliveries(project))).items():
        if any(delivery.number in read for delivery in known):
            masked = partial(policy.message, source)  # a note may quote a cell
            events += _events(project, contracts[source], known, read, masked)
    record_all(project, events)


def _events(
    project: Project,
    adopted: ContractAdopted,
    known: list[Delivery],
    read: Mapping[int, Outcome],
    masked: Callable[[str], str],
) -> list[FileEvent]:
    """Of one source."""
    read_with = _reading_digests({adopted.source: adopted})
    staged_before = (d.staged for d in known if d.staged and not _is_pending(d, read_with))
    columns = OtherColumns(project, adopted.contract, staged_before)
    events: list[FileStaged | FileParked] = []
    for at, delivery in enumerate(known):
        # One that is not pending was recorded before a crash.
        if not ((file := read.get(delivery.number)) and _is_pending(delivery, read_with)):
            continue
        if "reason" in file:
            events.append(_refused(delivery, FileParked.model_validate(file), masked))
        else:
            events.append(staged := columns.noted(FileStaged(**file), file["renamed"]))
            for note in dict.fromkeys((*staged.drift, *map(masked, staged.notes))):
                messages.warning("%s: %s", delivery.name, note)
        known[at] = replace(delivery, reading=events[-1])
    return [*events, *resubmissions(project, known, {event.delivery for event in events})]


def _refused(
    delivery: Delivery, refusal: FileParked, masked: Callable[[str], str]
) -> FileStaged | FileParked:
    """A file that counted before an upgrade still counts, even if the newer reader refuses it."""
    earlier = delivery.staged
    if not earlier or earlier.read_with.split(".")[0] != refusal.read_with.split(".")[0]:
        return refusal
    stays = "It stays as an earlier pdq read it, because this one refuses it"
    messages.warning("%s: %s: %s", delivery.name, stays, masked(refusal.reason))
    note = f"{stays}: {refusal.reason}"
    return earlier.model_copy(
        update={"read_with": refusal.read_with, "notes": (*earlier.notes, note)}
    )


staging = InBlocks(_plan, _work, _finish)
