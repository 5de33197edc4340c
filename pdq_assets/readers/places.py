"""Says where a fault lies, without passing names down to the code that finds it."""

from collections.abc import Iterator
from contextlib import contextmanager

from pdq_assets.project.remedies import Option, Remedy, listing
from pdq_assets.readers.result import UnreadableFile
from pdq_resources.errors import PdqError

_SHOWN_CHARACTERS = 60


def joined(*places: str) -> str:
    return ", ".join(filter(None, places))


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except UnreadableFile as error:
        located = joined(place, error.place)
        PdqError.__init__(error, error.cause, place=located, remedy=error.remedy)
        raise


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line[:_SHOWN_CHARACTERS]}{"…" if len(line) > _SHOWN_CHARACTERS else ""}"'


def format_remedy(setting: str, *choices: str) -> Remedy:
    options = [Option(setting, choice) for choice in choices]
    written = str(options[0]).partition(" ")[2]
    in_contract = f", or set `{setting}: {written}` under `format` in the contract."
    return Remedy("Pass ", listing(" or ", options), in_contract)


def column_remedy(field: str, header: str | None = None) -> Remedy:
    option = Option("column", header or "HEADER", field)
    in_contract = f', or set `{field}: "{option.value}"` under `columns` in the contract.'
    return Remedy("Pass ", option if header else str(option), in_contract)


def marks_remedy(meanings: dict[str, str]) -> Remedy:
    options = listing(" ", [Option("mark", meaning, word) for word, meaning in meanings.items()])
    return Remedy("Pass ", options, ", or add that to `marks` under `format` in the contract.")
