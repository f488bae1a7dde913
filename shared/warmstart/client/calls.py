"""One call to the service: when it is tried again, and what each failure is raised as."""

import random
import time
from dataclasses import dataclass, field
from typing import Any

import httpx
import pydantic_core

from warmstart.client.steps import Attempt, Outcome, Steps
from warmstart.errors import InvalidInputError, UnavailableError, WarmstartError
from warmstart.web.refusals import REFUSALS

FIRST_PAUSE = 0.2
NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Caller:
    url: str
    key: str = field(repr=False)
    timeout: float
    retries: int

    def call(
        self, method: str, route: str, body: object = None, *, repeatable: bool = True
    ) -> Steps[Any]:
        """A call that is not `repeatable` is tried again only if it certainly had no effect."""
        content = None if body is None else _as_json(body)
        deadline, pause = time.monotonic() + self.timeout, 0.0
        left = self.timeout
        for retry in range(self.retries + 1):
            outcome = yield Attempt(pause, self._request(method, route, content, left))
            if not (_had_no_effect(outcome) or (repeatable and _is_unknown(outcome))):
                break
            # The jitter keeps clients that failed together from coming back together.
            pause = _retry_after(outcome) + FIRST_PAUSE * 2**retry * random.uniform(0.5, 1)
            if (left := deadline - time.monotonic() - pause) <= 0:
                break
        return self._reply(outcome)

    def _request(self, method: str, route: str, body: bytes | None, left: float) -> httpx.Request:
        return httpx.Request(
            method,
            f"{self.url}/v1/{route}",
            headers={"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"},
            content=body,
            extensions={"timeout": httpx.Timeout(left).as_dict()},
        )

    def _reply(self, outcome: Outcome) -> Any:
        if isinstance(outcome, httpx.RequestError):
            cause = str(outcome) or type(outcome).__name__
            raise UnavailableError(f"Warmstart at {self.url} did not answer: {cause}") from outcome
        status = outcome.status_code
        try:
            if status == 200:
                return outcome.json()
            raise REFUSALS[status].error(outcome.json()["detail"])
        except (ValueError, LookupError, TypeError):  # A proxy's reply, say.
            error = UnavailableError if _is_unknown(outcome) or status == 429 else WarmstartError
            raise error(f"{self.url} answered {status}: {outcome.text[:200]}") from None


def _as_json(body: object) -> bytes:
    """A NaN is sent as it is, to be refused. As null it would mean "not seen"."""
    try:
        return pydantic_core.to_json(body, inf_nan_mode="constants", fallback=_from_numpy)
    except pydantic_core.PydanticSerializationError as error:
        raise InvalidInputError(f"an argument cannot be sent as JSON: {error}") from None


def _from_numpy(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} is no number, text or list")
    return value.tolist()


def _had_no_effect(outcome: Outcome) -> bool:
    if isinstance(outcome, httpx.Response):
        return outcome.status_code == 429
    return isinstance(outcome, NEVER_SENT)


def _is_unknown(outcome: Outcome) -> bool:
    return not isinstance(outcome, httpx.Response) or outcome.is_server_error


def _retry_after(outcome: Outcome) -> float:
    seconds = outcome.headers.get("Retry-After", "") if isinstance(outcome, httpx.Response) else ""
    return float(seconds) if seconds.isdecimal() else 0
