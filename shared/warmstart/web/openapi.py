"""The OpenAPI 3.1 description of a process's endpoints."""

import inspect
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from starlette.responses import Response
from starlette.routing import compile_path

from warmstart.web.endpoint import Access, Endpoint
from warmstart.web.refusals import REFUSALS, Problem, Refusal
from warmstart.web.schemas import Json, json_schemas

ABOUT = (
    "Bandit experiments and cold-start questionnaires. A 2xx means that the request's events are "
    'durably in the log. Ids are text, so `1` and `"1"` are the same id. Unknown fields are '
    "refused."
)
KEYS = {
    Access.PRODUCER: ("producerKey", "Sends events, and asks for questions, items and arms."),
    Access.ADMIN: ("adminKey", "Opens every route."),
}


def openapi(endpoints: Sequence[Endpoint]) -> Json:
    types: dict[tuple[Endpoint | None, str], Any] = {(None, "problem"): Problem}
    for each in endpoints:
        types |= {(each, name): hint for name, hint in _types(each).items()}
    schemas, shared = json_schemas(types)

    paths: dict[str, Json] = {}
    for each in endpoints:
        _, path, in_path = compile_path(each.path)
        own = {name: schemas[each, name] for name in _types(each)}
        paths.setdefault(path, {})[each.method.lower()] = _operation(each, own, in_path)
    problem = schemas[None, "problem"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Warmstart", "version": version("warmstart"), "description": ABOUT},
        "paths": paths,
        "components": {
            "schemas": shared,
            "responses": {str(code): _refusal(each, problem) for code, each in REFUSALS.items()},
            "securitySchemes": {
                name: {"type": "http", "scheme": "bearer", "description": use}
                for name, use in KEYS.values()
            },
        },
    }


def _types(endpoint: Endpoint) -> dict[str, Any]:
    types = {**endpoint.parameters, "body": endpoint.body, "return": endpoint.returns}
    return {name: hint for name, hint in types.items() if hint not in (None, Response)}


def _operation(endpoint: Endpoint, schemas: Json, in_path: Mapping[str, object]) -> Json:
    reply = _json(schemas["return"]) if "return" in schemas else {"text/plain": {}}
    operation: Json = {
        "operationId": endpoint.handler.__name__,
        "summary": " ".join((inspect.getdoc(endpoint.handler) or "").split()),
        "tags": [endpoint.access.name.lower()],
        "security": [
            {name: []} for access, (name, _) in KEYS.items() if 0 < endpoint.access <= access
        ],
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name not in endpoint.defaults,
                "schema": _parameter(endpoint, name, schemas[name]),
            }
            for name in endpoint.parameters
        ],
        "responses": {
            "200": {"description": "Done.", "content": reply},
            **{str(s): {"$ref": f"#/components/responses/{s}"} for s in _statuses(endpoint)},
        },
    }
    if endpoint.body:
        operation["requestBody"] = {"required": True, "content": _json(schemas["body"])}
    return operation


def _parameter(endpoint: Endpoint, name: str, schema: Json) -> Json:
    return schema | {"default": endpoint.defaults[name]} if name in endpoint.defaults else schema


def _statuses(endpoint: Endpoint) -> list[int]:
    statuses = [503]
    if endpoint.access:
        statuses.append(401)
    if endpoint.access is Access.ADMIN or endpoint.wants_caller:
        statuses.append(403)
    if endpoint.body or endpoint.parameters:
        statuses += 404, 409, 422
    if endpoint.body:
        statuses += 413, 429
    return sorted(statuses)


def _refusal(refusal: Refusal, problem: Json) -> Json:
    return {
        "description": refusal.meaning,
        "headers": {name: {"schema": {"type": "string"}} for name in refusal.headers},
        "content": _json(problem),
    }


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
