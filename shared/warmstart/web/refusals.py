"""The status of each failure. The server, the spec and the client all read it here."""

from collections.abc import Mapping
from typing import NamedTuple

from typing_extensions import TypedDict

from warmstart import errors, limits


class UnknownKeyError(errors.WarmstartError):
    """The request has no key, or one that the service does not know."""


class TooLargeError(errors.WarmstartError):
    """The request's body is over the limit."""


class Refusal(NamedTuple):
    error: type[errors.WarmstartError]
    meaning: str
    headers: Mapping[str, str] = {}


class Problem(TypedDict):
    detail: str
    """What went wrong, beginning with the field at fault if there is one."""


_SOON = {"Retry-After": "1"}

REFUSALS = {
    401: Refusal(UnknownKeyError, "The key is missing or unknown.", {"WWW-Authenticate": "Bearer"}),
    403: Refusal(errors.ForbiddenError, "This needs the admin key."),
    404: Refusal(errors.NotFoundError, "The named experiment or version does not exist."),
    409: Refusal(errors.ConflictError, "The present state does not allow it."),
    413: Refusal(TooLargeError, f"The body is over {limits.BODY_BYTES} bytes."),
    422: Refusal(errors.InvalidInputError, "The request breaks a rule. None of it was applied."),
    429: Refusal(errors.OverloadedError, "The workers are behind. Nothing was applied.", _SOON),
    503: Refusal(
        errors.UnavailableError,
        "Kafka, Redis or a worker is away. Whether the request took effect is unknown.",
        _SOON,
    ),
}
