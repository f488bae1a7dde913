"""Serving endpoints: the key, the size limit, the call, and the status of each failure."""

import hmac
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pydantic_core
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from warmstart import errors, limits, metrics
from warmstart.web.endpoint import Access, Endpoint

STATUS: Mapping[type[Exception], int] = {
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.InvalidInputError: 422,
    errors.OverloadedError: 429,
    errors.UnavailableError: 503,
}
REFUSALS = (HTTPException, *STATUS)


def web_app(
    endpoints: Sequence[Endpoint], keys: Mapping[Access, str], pages: Sequence[BaseRoute] = ()
) -> Starlette:
    bearers = [(keys[access].encode(), access) for access in sorted(keys)]
    by_path: dict[str, dict[str, Endpoint]] = {}
    for each in endpoints:
        by_path.setdefault(each.path, {})[each.method] = each
    routes = [Route(path, _Resource(of, bearers), methods=list(of)) for path, of in by_path.items()]
    app = Starlette(routes=[*routes, *pages], exception_handlers={HTTPException: _refusal})
    app.router.redirect_slashes = False
    return app


class _Resource:
    """The endpoints of one path, as an ASGI application."""

    def __init__(
        self, endpoints: Mapping[str, Endpoint], bearers: Sequence[tuple[bytes, Access]]
    ) -> None:
        self._endpoints = endpoints
        self._bearers = bearers
        self._timers: dict[tuple[Endpoint, int], Any] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, request = time.perf_counter(), Request(scope, receive)
        endpoint = self._endpoints["GET" if request.method == "HEAD" else request.method]
        try:
            reply = await endpoint.handler(**await self._arguments(endpoint, request))
            response = reply if isinstance(reply, Response) else _json(reply)
        except ClientDisconnect:
            return
        except REFUSALS as error:
            response = _refusal(request, error)
        await response(scope, receive, send)
        kind = endpoint, response.status_code
        if kind not in self._timers:
            route = f"{endpoint.method} {endpoint.path}"
            self._timers[kind] = metrics.REQUEST_SECONDS.labels(route, response.status_code)
        self._timers[kind].observe(time.perf_counter() - began)

    async def _arguments(self, endpoint: Endpoint, request: Request) -> dict[str, Any]:
        headers = dict(request.scope["headers"])
        caller = self._access(headers.get(b"authorization", b""))
        if caller < endpoint.access:
            if caller:
                raise errors.ForbiddenError("this needs the admin key")
            fault = "send a valid key, as `Authorization: Bearer KEY`"
            raise HTTPException(401, fault, {"WWW-Authenticate": "Bearer"})
        arguments = {}
        if endpoint.parameters:
            arguments = endpoint.parse_parameters({**request.query_params, **request.path_params})
        if endpoint.wants_caller:
            arguments["caller"] = caller
        if endpoint.body:
            declared = int(headers.get(b"content-length", 0))
            arguments["body"] = endpoint.parse_body(await _read(request, declared))
        return arguments

    def _access(self, authorization: bytes) -> Access:
        scheme, _, given = authorization.partition(b" ")
        caller = Access.ANYONE
        for key, access in self._bearers:
            if scheme.lower() == b"bearer" and hmac.compare_digest(given, key):
                caller = access
        return caller


async def _read(request: Request, declared: int) -> bytes:
    body = bytearray()
    while max(declared, len(body)) <= limits.BODY_BYTES:
        event = await request.receive()
        if event["type"] == "http.disconnect":
            raise ClientDisconnect
        body += event.get("body", b"")
        if not event.get("more_body") and len(body) <= limits.BODY_BYTES:
            return bytes(body)
    raise HTTPException(413, f"a body is at most {limits.BODY_BYTES} bytes")


def _json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    content = pydantic_core.to_json(value, inf_nan_mode="null")
    return Response(content, status, headers, "application/json")


def _refusal(request: Request, error: BaseException) -> Response:
    if isinstance(error, HTTPException):
        return _json({"detail": error.detail}, error.status_code, error.headers)
    status = next(code for kind, code in STATUS.items() if isinstance(error, kind))
    return _json({"detail": str(error)}, status, {"Retry-After": "1"} if status >= 429 else None)
