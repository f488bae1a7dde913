"""An endpoint is a typed async method. Its signature gives the parsing and the spec.

The argument `body` is the JSON body, and `caller` is the access that the request's key gives.
Any other argument comes from the path or the query.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from enum import IntEnum
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from warmstart.errors import InvalidInputError
from warmstart.fields import describe

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class Access(IntEnum):
    ANYONE = 0
    PRODUCER = 1
    ADMIN = 2


def endpoint(method: str, path: str, access: Access) -> Callable[[Handler], Handler]:
    def mark(handler: Handler) -> Handler:
        handler.__dict__["endpoint"] = method, path, access
        return handler

    return mark


class Endpoint:
    def __init__(self, handler: Callable[..., Awaitable[Any]]) -> None:
        self.handler = handler
        self.method: str
        self.path: str
        self.access: Access
        self.method, self.path, self.access = handler.__dict__["endpoint"]
        hints = get_type_hints(handler, include_extras=True)
        self.returns = hints.pop("return")
        self.wants_caller = hints.pop("caller", None) is not None
        self.body = hints.pop("body", None)
        self.parameters = hints
        self.defaults = {
            name: parameter.default
            for name, parameter in inspect.signature(handler).parameters.items()
            if parameter.default is not parameter.empty
        }
        self._adapters = {name: TypeAdapter(hint) for name, hint in hints.items()}
        self._one, self._many = _one_and_many(self.body)

    def parse_body(self, raw: bytes) -> Any:
        # Choosing by the first byte gives the fault of the shape that was meant, not of both.
        adapter = self._many if raw.lstrip().startswith(b"[") else self._one
        try:
            return adapter.validate_json(raw)
        except ValidationError as error:
            raise InvalidInputError(describe(error)) from None

    def parse_parameters(self, given: Iterable[tuple[str, str]]) -> dict[str, Any]:
        parsed = {}
        for name, text in given:
            if name not in self.parameters:
                raise InvalidInputError(f"{name[:50]}: there is no such parameter")
            if name in parsed:
                raise InvalidInputError(f"{name}: this parameter may be given once")
            try:
                parsed[name] = self._adapters[name].validate_python(text)
            except ValidationError as error:
                raise InvalidInputError(f"{name}: {describe(error)}") from None
        if missing := self.parameters.keys() - self.defaults.keys() - parsed.keys():
            raise InvalidInputError(f"{min(missing)}: this parameter is required")
        return parsed


def endpoints_of(routes: object) -> list[Endpoint]:
    """The marked methods of `routes`, in the order in which they are written."""
    members = vars(type(routes)).items()
    return [Endpoint(getattr(routes, name)) for name, each in members if hasattr(each, "endpoint")]


def _one_and_many(body: Any) -> tuple[TypeAdapter[Any], TypeAdapter[Any]]:
    """The two sides of `T | Many[T]`. Any other type is both."""
    match get_args(body):
        case (one, many) if get_origin(many) is Annotated and get_origin(get_args(many)[0]) is list:
            return TypeAdapter(one), TypeAdapter(many)
    return TypeAdapter(body), TypeAdapter(body)
