"""An OpenAPI document, arranged for reading."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Schema = Mapping[str, Any]
# Pieces of text, each with the name of the schema that it links to, if any.
Phrase = list[tuple[str, str | None]]

_LIMITS = {"minimum": "at least", "maximum": "at most", "maxItems": "at most"}


@dataclass(frozen=True)
class Member:
    name: str
    type: Phrase
    required: bool
    description: str


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    description: str
    parameters: Sequence[Member]
    body: Phrase
    answer: Phrase


@dataclass(frozen=True)
class Manual:
    description: str
    groups: Mapping[str, Sequence[Operation]]
    schemas: Mapping[str, Sequence[Member]]


def manual_of(document: Schema) -> Manual:
    groups: dict[str, list[Operation]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(_operation(method, path, operation))
    schemas = {
        name: [
            _member(member, inner, required=member in schema.get("required", ()))
            for member, inner in schema.get("properties", {}).items()
        ]
        for name, schema in document["components"]["schemas"].items()
        if not name.startswith("Page_")
    }
    return Manual(document["info"]["description"], groups, schemas)


def _operation(method: str, path: str, operation: Schema) -> Operation:
    answer = next(said for code, said in operation["responses"].items() if code.startswith("2"))
    return Operation(
        method.upper(),
        path,
        operation["description"],
        [
            _member(each["name"], each["schema"], required=each["required"])
            for each in operation.get("parameters", ())
        ],
        _content(operation.get("requestBody")),
        _content(answer),
    )


def _content(holder: Schema | None) -> Phrase:
    return _phrase(holder["content"]["application/json"]["schema"]) if holder else []


def _member(name: str, schema: Schema, *, required: bool) -> Member:
    facts = [f"{words} {schema[key]:,.0f}" for key, words in _LIMITS.items() if schema.get(key)]
    if schema.get("default") not in (None, "", [], {}) and not isinstance(schema["default"], dict):
        facts.append(f"by default {json.dumps(schema['default'])}")
    said = ", ".join(facts)
    described = f"{schema.get('description', '')} {said[:1].upper()}{said[1:]}{'.' * bool(said)}"
    return Member(name, _phrase(schema), required, described.strip())


def _phrase(schema: Schema) -> Phrase:
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        item = name.removeprefix("Page_").removesuffix("_")
        return [(name, name)] if item == name else [("a page of ", None), (item, item)]
    if choices := schema.get("anyOf"):
        return [piece for each in choices for piece in ((" or ", None), *_phrase(each))][1:]
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return [(" | ".join(map(str, values)), None)]
    if isinstance(inner := schema.get("items"), dict):
        return [("list of ", None), *_phrase(inner)]
    patterned = schema.get("patternProperties", {}).values()
    if isinstance(inner := next(iter(patterned), schema.get("additionalProperties")), dict):
        return [("map to ", None), *_phrase(inner)]
    return [(schema.get("format") or schema.get("type", "any"), None)]
