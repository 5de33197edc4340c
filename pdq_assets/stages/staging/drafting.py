"""Drafts a new source's contract from its first files, or amends one from reading options."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from pdq_assets.project import yaml_file
from pdq_assets.project.contract import Contract, Role
from pdq_assets.project.headers import header_key
from pdq_assets.project.layout import Layout
from pdq_assets.readers.result import Reading, UnreadableFile
from pdq_assets.readers.schedules.files import SCHEDULE_READERS
from pdq_assets.readers.words.folding import any_word, words
from pdq_assets.readers.words.header_words import CARD
from pdq_assets.readers.words.headers import any_mentions
from pdq_assets.readers.words.receipts import CARD_NAMES, SAVINGS
from pdq_assets.stages.staging.documents import Shape
from pdq_assets.stages.staging.structured import drafted_fields, read_structured
from pdq_resources.errors import PdqError
from pdq_resources.files import temporary_folder

COMMENT_COLUMN = 20
SAMPLE_FILES = 24
SAMPLE_BYTES = 10_000_000

_ROLES = {
    "orders": "the report counts these",
    "payouts": "these settle orders, and are never added to them",
    "budget": "spending is set against it",
    "rates": "exchange rates, for `--in`",
    "other": "holds no payments",
}


def draft_contract(
    source: str, files: Sequence[Path], role: Role, given: Layout, meaning: Mapping[str, str]
) -> str:
    """`meaning` is the `currency` and `spending` that a person gave."""
    with temporary_folder() as folder:
        sampled = list(_sample(files, role, given, folder))
        fields = drafted_fields(sampled) if role == "other" else {}
    readings = [reading for reading, *_ in sampled]
    # The commonest layout among those files that have every column the person named.
    complete = [reading for reading in readings if not reading.lost_columns]
    if not complete:
        lost = readings[0].lost_columns[0]
        raise PdqError(
            f'no file has a column "{lost.header}" for {lost.field}',
            remedy=f"The columns are: {', '.join(readings[0].headers)}.",
        )
    layouts = Counter(reading.headers for reading in complete)
    typical = max(complete, key=lambda reading: (layouts[reading.headers], reading.rows))
    draft = CommentedMap()
    _explain(draft, "role", role, _ROLES[role])
    if role in SCHEDULE_READERS:
        signs = {"spending": "negative"} if typical.spending == "negative" else {}
        draft.update(signs | dict(meaning))
    elif role != "other":
        if "spending" not in meaning:
            _refuse_empty_card(source, files[0], readings)
        _add_meaning(draft, [_by_name(source, reading) for reading in readings], meaning)
    layout = typical.layout.model_dump(mode="json", exclude_defaults=True)
    if "amount" not in given.columns and (column := dict(typical.spending_columns).get(role)):
        layout["columns"]["amount"] = [column]
    if columns := layout.get("columns"):
        draft["columns"] = {field: _one_or_list(headers) for field, headers in columns.items()}
    formats = _agreed_formats(readings) | given.format.model_dump(exclude_defaults=True)
    if marks := {word: m for each in readings for word, m in each.layout.format.marks.items()}:
        formats["marks"] = marks
    if formats:
        draft["format"] = formats
    if fields:
        why = "a file with a value of another type is parked; new fields are added by themselves"
        draft.insert(len(draft), "structure", {"fields": fields}, why)
    return yaml_file.dump(draft)


def amend_contract(text: str, contract: Contract, given: Layout) -> str:
    """The contract with the options added, and its comments kept. Earlier headers stay valid."""
    document, changed = YAML().load(text), False
    for field, headers in given.columns.items():
        known = contract.columns.get(field, ())
        new = [header for header in headers if header_key(header) not in map(header_key, known)]
        if new:
            document["columns"] = document.get("columns") or {}
            document["columns"][field], changed = _one_or_list([*known, *new]), True
    for setting, value in given.format.model_dump(exclude_defaults=True).items():
        if setting == "marks":
            value = contract.format.marks | value
        if getattr(contract.format, setting) != value:
            document["format"] = document.get("format") or {}
            document["format"][setting], changed = value, True
    return yaml_file.dump(document) if changed else text


def _sample(
    files: Sequence[Path], role: Role, given: Layout, folder: Path
) -> Iterator[tuple[Reading, Shape | None, Path]]:
    """A file that is unclear by itself is passed over: the others' contract may settle it."""
    errors, size, read = [], 0, 0
    for number, file in enumerate(files[:SAMPLE_FILES]):
        rows = folder / f"{number}.parquet"
        try:
            reading, shape = read_structured(
                file, file.name, given, rows, role=role, declared={}, infer=True
            )
        except UnreadableFile as error:
            errors.append(error)
            continue
        yield reading, shape, rows
        size, read = size + file.stat().st_size, read + 1
        if size > SAMPLE_BYTES:
            break
    if not read:
        raise errors[0]


def _refuse_empty_card(source: str, file: Path, readings: Sequence[Reading]) -> None:
    is_unsigned = not any(reading.rows or reading.signed_by_format for reading in readings)
    if is_unsigned and any_word(CARD_NAMES).search(words(source)):
        raise UnreadableFile(
            "it has no rows to show whether the card's purchases are positive or negative",
            place=file.name,
            remedy="Add a file with rows first, or pass --spending.",
        )


def _by_name(source: str, reading: Reading) -> Reading:
    """A quiet month of a card, or of a savings account, may be mostly or wholly money in."""
    is_card = any_word(CARD_NAMES).search(words(source)) or (
        any_mentions(CARD, reading.headers) and not reading.balances
    )
    if is_card and reading.spending_if_card and reading.spending_if_card != reading.spending:
        why = "it is a card's, and the other sign reads as repayments and refunds"
        return replace(reading, spending=reading.spending_if_card, statement_evidence=why)
    is_savings = any_word(SAVINGS).search(words(source))
    is_ledger = "payee" in reading.layout.columns and not reading.balances
    if reading.statement_evidence or is_ledger or not is_savings:
        return reading
    why = "its source is named as a savings account"
    return replace(reading, spending="negative", statement_evidence=why)


def _add_meaning(
    draft: CommentedMap, readings: Sequence[Reading], given: Mapping[str, str]
) -> None:
    weights: Counter[tuple[str, bool]] = Counter()
    for reading in readings:
        weights[reading.spending, reading.statement_evidence is not None] += reading.rows
    [((spending, is_statement), _)] = weights.most_common(1)
    _explain(draft, "spending", given.get("spending", spending), "the sign of money going out")
    if is_statement:
        evidence = next(filter(None, (reading.statement_evidence for reading in readings)))
        why = " ".join(evidence.split())
        _explain(draft, "kind", "statement", f"{why}; money in is excluded")
    else:
        _explain(draft, "kind", "ledger", "refunds net off")
    found = {code for reading in readings for code, _, _ in reading.totals}
    if currency := given.get("currency") or (len(found) == 1 and found.pop()):
        _explain(draft, "currency", currency, "for a file that names none")


def _explain(draft: CommentedMap, setting: str, value: str, comment: str) -> None:
    draft[setting] = value
    draft.yaml_add_eol_comment(comment, setting, column=COMMENT_COLUMN)


def _agreed_formats(readings: Sequence[Reading]) -> dict[str, Any]:
    """The formats that the files prove. One on which they disagree is left out."""
    proved: dict[str, set[Any]] = {}
    for reading in readings:
        settings = reading.layout.format.model_dump(exclude_defaults=True, exclude={"marks"})
        for setting, value in settings.items():
            proved.setdefault(setting, set()).add(value)
    return {setting: values.pop() for setting, values in proved.items() if len(values) == 1}


def _one_or_list(headers: Sequence[str]) -> str | list[str]:
    return headers[0] if len(headers) == 1 else list(headers)
