"""Reads and writes the project's YAML, with errors that name the line."""

import difflib
import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from pdq_assets.project.faults import fault_in_words
from pdq_resources.errors import PdqError

MAX_YAML_BYTES = 2_000_000

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path, name: str) -> str:
    if path.stat().st_size > MAX_YAML_BYTES:
        raise PdqError(f"it is over {MAX_YAML_BYTES:,} bytes", place=name, remedy="Shorten it.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise PdqError("it is not UTF-8 text", place=name, remedy="Save it as UTF-8.") from None


def parse(text: str, name: str, model: type[Model]) -> Model:
    try:
        return model.model_validate(_loaded(text, name) or {})
    except ValidationError as error:
        first = error.errors()[0]
        steps = [step for step in first["loc"] if step != "[key]"]
        setting = ".".join(str(step) for step in steps if isinstance(step, str))
        remedy = "Correct it and run again."
        if first["type"] == "extra_forbidden":
            cause = f"`{setting}` is not a setting"
            for likely in difflib.get_close_matches(str(steps[-1]), _setting_names(model), n=1):
                remedy = f"Did you mean `{likely}`?"
        elif first["type"] == "missing":
            cause, remedy = f"`{setting}` is missing", "Add it and run again."
        else:
            cause = f"`{setting}`: " * bool(setting) + fault_in_words(first)
        raise PdqError(cause, place=locate(text, name, steps), remedy=remedy) from None


def locate(text: str, name: str, steps: Sequence[str | int]) -> str:
    """The file and line of a setting, or of its nearest parent that is written down."""
    node, line = load(text, name), None
    for step in steps:
        try:
            line = (node.lc.item(step) if isinstance(step, int) else node.lc.key(step))[0] + 1
            node = node[step]
        except (AttributeError, LookupError, TypeError):
            break
    return f"{name}, line {line}" if line else name


def dump(document: object) -> str:
    writer, text = YAML(), io.StringIO()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.width = 1000
    writer.dump(document, text)
    return text.getvalue()


def load(text: str, name: str) -> Any:
    try:
        return YAML().load(text)
    except (YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        # The complaint about a repeated key goes on to quote its values, which may be secrets.
        problem = str(getattr(error, "problem", None) or error).partition(" with value ")[0]
        raise PdqError(
            f"it is not valid YAML ({problem})",
            place=f"{name}, line {mark.line + 1}" if mark else name,
            remedy="Check the indentation, and put quotes round text that has `: ` or ` #` in it.",
        ) from None


# A run asks for the same files many times, and YAML is slow to parse. Never change the result.
_loaded = lru_cache(maxsize=4_096)(load)


def _setting_names(annotation: object) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        return [*fields, *(name for f in fields.values() for name in _setting_names(f.annotation))]
    return [name for argument in get_args(annotation) for name in _setting_names(argument)]
