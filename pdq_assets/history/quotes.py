"""Keeps sensitive values out of the log, which can never be edited, and away from viewers.

What the masking policy would hide of an event goes to the object store, and the payload names
that object under `quoted`. Reading puts it back, and then masks it if the project is masked.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pdq_assets.history.events import CheckRan, Event, FileLanded, FileParked, Published
from pdq_assets.project.contract import Contract
from pdq_assets.project.folder import Project
from pdq_assets.project.layout import PAYMENT_FIELDS
from pdq_assets.project.masking import MaskingPolicy
from pdq_resources.event_log import StoredEvent
from pdq_resources.object_store import ObjectStore

QUOTES = "quotes"

Payload = dict[str, Any]

_MARK = '"quoted"'
# These quote whole rows and cells, which may be marked sensitive only after they were seen.
_ALWAYS = (CheckRan, FileParked, Published)
_HIDES_ALL = MaskingPolicy(
    (("", Contract.model_construct(role="orders", sensitive=tuple(PAYMENT_FIELDS))),)
)


def payloads_to_log(project: Project, events: Sequence[Event]) -> list[str]:
    # Imported here to break a cycle: the policy is itself read from the log.
    from pdq_assets.history.sensitive import masking_policy

    texts = [event.model_dump_json() for event in events]
    policy: MaskingPolicy | None = None
    quoted: dict[int, Payload] = {}
    for at, event in enumerate(events):
        is_always = isinstance(event, _ALWAYS)
        if not (is_always or policy or policy is None):
            continue
        payload = json.loads(texts[at])
        masked = _HIDES_ALL.payload(payload)
        if not is_always and (masked != payload or payload.get("value")):
            policy = masking_policy(project) if policy is None else policy
            masked = policy.payload(payload)
        if masked != payload:
            quoted[at] = {name: value for name, value in payload.items() if masked[name] != value}
    if quoted:
        name = project.store.put_bytes(_text(quoted).encode(), QUOTES)
        for at, members in quoted.items():
            kept = {
                key: value for key, value in json.loads(texts[at]).items() if key not in members
            }
            texts[at] = _text(kept | {"quoted": {"object": name, "at": at}})
    return texts


def records_as_read(project: Project, records: Sequence[StoredEvent]) -> list[StoredEvent]:
    return [
        stored._replace(payload=_text(_as_read(project, json.loads(stored.payload))))
        if _MARK in stored.payload or project.masks
        else stored
        for stored in records
    ]


def json_as_read(project: Project, events: str) -> str:
    """For an array of {seq, payload}."""
    if _MARK not in events and not project.masks:
        return events
    return _text([e | {"payload": _as_read(project, e["payload"])} for e in json.loads(events)])


def _as_read(project: Project, payload: Payload) -> Payload:
    if place := payload.pop("quoted", None):
        payload |= _quoted(project.unmasked.store, place["object"])[str(place["at"])]
    if not project.masks or (masked := project.masks.payload(payload)) == payload:
        return payload
    if "delivery" not in payload:
        return masked
    [landed] = project.log.read([FileLanded.TYPE], subject=str(payload["delivery"]))
    return project.masks.payload(payload, json.loads(landed.payload)["source"])


@lru_cache(maxsize=1024)
def _quoted(store: ObjectStore, name: str) -> dict[str, Payload]:
    return dict(json.loads(store.path(name).read_bytes()))


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
