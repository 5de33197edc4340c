"""A message as a page gives it: with controls, and with no command, option or file to edit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pdq_assets.console.reading import MARK, NO_COLUMN, WITHOUT
from pdq_assets.project.remedies import Option

_QUOTED = r'"[^"]*"'
_CLAUSE = re.compile(rf"(?:{_QUOTED}|`[^`]*`|[^.;]|[.;](?!\s|$))+[.;]?")
_TYPED = re.compile(r"[\s`]--[a-z]|`pdq ")
_EDITED = re.compile(r"`([^`:]+)[^`]*`.* in (?:the contract|\S+\.yaml)")
_PAGE_OF_SETTING = {
    **dict.fromkeys(("currency", "fiscal_year_starts"), "under Settings, Books"),
    **dict.fromkeys(("warehouse", "warehouse.path"), "under Settings, Platform"),
    **dict.fromkeys(("role", "twins", "bad_rows"), "on the source's page"),
}
_BUTTONS = {
    "dates": "Dates are {}",
    "decimal": "The decimal mark is “{}”",
    "encoding": "Read it as {}",
    "sheet": "Read the sheet “{}”",
    "spending": "Money going out is {}",
}


@dataclass
class Answers:
    buttons: list[tuple[str, str, str]] = field(default_factory=list)  # words, control, value
    marks: list[str] = field(default_factory=list)  # the controls of words that need a meaning


def answers_for(options: Iterable[Option]) -> Answers:
    found = Answers()
    for option in options:
        match option:
            case Option("mark", _, str(word)):
                found.marks.append(MARK + word)
            case Option("column", header, str(name)):
                what = "date" if name == "paid_on" else name
                words = f"Take the {what} from “{header}”" if header else f"No column is the {what}"
                found.buttons.append((words, name, header or NO_COLUMN))
            case Option("without", header):
                found.buttons.append((f"It has no column “{header}”", WITHOUT + header, "yes"))
            case Option("sheet", "*"):
                found.buttons.append(("Read every sheet", "sheet", "*"))
            case Option(name, value):
                words = _BUTTONS[name].format(value.replace("-first", " first"))
                found.buttons.append((words, name, value))
    return found


def on_screen(message: str) -> str:
    """It works on text, since the log holds messages so. The first clause is the cause."""
    cause, *advice = _CLAUSE.findall(message) or [""]
    text = "".join([cause, *map(_for_a_page, advice)]).strip()
    return re.sub(r";(?= [A-Z]|$)", ".", text).replace(". or ", ". Or ")


def _for_a_page(clause: str) -> str:
    unquoted = re.sub(_QUOTED, "", clause)
    if _TYPED.search(unquoted):
        return ""
    if edited := _EDITED.search(unquoted):
        page = _PAGE_OF_SETTING.get(edited[1])
        return f" That is set {page}." if page else ""
    return clause
