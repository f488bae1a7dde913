"""A client for the HTTP API. `Client` blocks, and `AsyncClient` has the same methods to await.

A failure is raised as the error of its status, with the server's message. Each is a
`WarmstartError`.
"""

from warmstart.client.clients import AsyncClient, Client
from warmstart.client.operations import Choice
from warmstart.errors import WarmstartError

__all__ = ["AsyncClient", "Choice", "Client", "WarmstartError"]
