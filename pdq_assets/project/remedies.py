"""The ways to read a file that a message offers: options in a terminal, controls on a page."""

import re
import shlex
from dataclasses import dataclass
from typing import Self

_TAKE_A_KEYWORD = ("dates", "encoding", "spending")


@dataclass(frozen=True)
class Option:
    """One of `pdq add`."""

    name: str
    value: str
    of: str | None = None  # the field that a column is for, or the word that a mark explains

    def __str__(self) -> str:
        text = self.value if self.of is None else f"{self.of}={self.value}"
        if self.name in _TAKE_A_KEYWORD or re.search(r'["$`\\]', text):
            return f"--{self.name} {shlex.quote(text)}"
        return f'--{self.name} "{text}"'


class Remedy(str):
    """Its parts as one text for a terminal, which keeps the options among them."""

    options: tuple[Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        remedy = super().__new__(cls, "".join(map(str, parts)))
        remedy.options = options_in(*parts)
        return remedy


def options_in(*parts: str | Option) -> tuple[Option, ...]:
    found: list[Option] = []
    for part in parts:
        if isinstance(part, Option):
            found.append(part)
        elif isinstance(part, Remedy):
            found += part.options
    return tuple(dict.fromkeys(found))


def listing(separator: str, parts: list[Option] | list[Remedy]) -> Remedy:
    return Remedy(*[each for part in parts for each in (separator, part)][1:])
