"""Failures that a user can act on. Each is shown as its message, never as a traceback."""


class WarmstartError(Exception):
    """The message names the cause and, where there is one, the remedy."""


class InvalidInputError(WarmstartError):
    """An event, a request or a file breaks a rule."""


class NotFoundError(WarmstartError):
    """The named experiment, version or method does not exist."""


class UnavailableError(WarmstartError):
    """Kafka or Redis is away or overloaded. Trying again later may succeed."""


class TooLittleDataError(WarmstartError):
    """The stored ratings cannot support a method."""


class OverloadedError(WarmstartError):
    """The workers are too far behind to take more events now."""


class ConflictError(WarmstartError):
    """The request is sound, but the present state does not allow it."""


class ForbiddenError(WarmstartError):
    """The key is valid, but not for this."""
