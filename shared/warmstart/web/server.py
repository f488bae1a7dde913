"""Serving endpoints: the key, the size limit, the call, and the status of each failure."""

import hmac
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pydantic_core
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from warmstart import errors, limits, metrics
from warmstart.web.endpoint import Access, Endpoint
from warmstart.web.refusals import REFUSALS, Problem, TooLargeError, UnknownKeyError

_STATUS = {refusal.error: status for status, refusal in REFUSALS.items()}
_REFUSED = tuple(_STATUS)


def web_app(
    endpoints: Sequence[Endpoint], keys: Mapping[Access, str], pages: Sequence[BaseRoute] = ()
) -> ASGIApp:
    bearers = [(keys[access].encode(), access) for access in sorted(keys) if keys[access]]
    by_path: dict[str, dict[str, Endpoint]] = {}
    for each in endpoints:
        by_path.setdefault(each.path, {})[each.method] = each
    routes = [Route(path, _Resource(of, bearers), methods=list(of)) for path, of in by_path.items()]
    for route in routes:  # Or a name that ends in a line break would be read without it.
        route.path_regex = re.compile(route.path_regex.pattern, re.DOTALL)
    app = Starlette(routes=[*routes, *pages], exception_handlers={HTTPException: _unrouted})
    app.router.redirect_slashes = False
    posts = {r.path: r.app for r in routes if "POST" in by_path[r.path] and not r.param_convertors}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        # The routes that producers call need neither the router's search nor its middleware.
        direct = scope["method"] == "POST" and posts.get(scope["path"])
        await (direct or app)(scope, receive, send)

    return serve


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
            response = reply if isinstance(reply, Response) else _Reply(reply)
        except ClientDisconnect:
            return
        except _REFUSED as error:
            status = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
            response = _problem(str(error), status, REFUSALS[status].headers)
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
            raise UnknownKeyError("send a valid key, as `Authorization: Bearer KEY`")
        arguments = {}
        if endpoint.parameters:
            given = [*request.path_params.items(), *request.query_params.multi_items()]
            arguments = endpoint.parse_parameters(given)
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
    raise TooLargeError(f"a body is at most {limits.BODY_BYTES} bytes")


class _Reply(Response):
    """A successful one, made without the general class's work on headers."""

    status_code, background = 200, None

    def __init__(self, value: Any) -> None:
        self.body = pydantic_core.to_json(value, inf_nan_mode="null")
        length = b"%d" % len(self.body)
        self.raw_headers = [(b"content-length", length), (b"content-type", b"application/json")]


def _problem(detail: str, status: int, headers: Mapping[str, str] | None) -> Response:
    return JSONResponse(Problem(detail=detail), status, headers)


def _unrouted(_: Request, error: Any) -> Response:
    return _problem(error.detail, error.status_code, error.headers)
