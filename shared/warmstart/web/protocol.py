"""Uvicorn's HTTP protocol, with a reply's head and body in one packet in place of two.

For a reply as small as a decision, the second system call is a large part of the whole cost.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _HeadHolder:
    """A transport that keeps back the head of a successful reply until the next write."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._head and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()


class OnePacketProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = self._holder = _HeadHolder(transport)  # type: ignore[assignment]

    def on_response_complete(self) -> None:
        self._holder.flush()  # The reply to HEAD has no body.
        super().on_response_complete()
