"""Redis writes, gathered so that one script can apply them together."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgpack

from warmstart.state.store import Argument, Command

T = TypeVar("T")

# Lua can spread only about 8,000 values into one call. The number is even, so pairs stay whole.
CHUNK = 4000


def chunks(values: Sequence[T], size: int = CHUNK) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def pack_for_lua(value: Any) -> bytes:
    """MessagePack without the binary type, which Redis's Lua does not read."""
    return bytes(msgpack.packb(value, use_bin_type=False))


class Writes:
    def __init__(self) -> None:
        self.commands: list[Command] = []

    def add(self, command: str, key: str, *args: Argument) -> None:
        self.commands.append((command, key, *args))

    def add_many(self, command: str, key: str, args: Sequence[Argument]) -> None:
        """For a command that takes any number of values, or of pairs. With none it is skipped."""
        self.commands += [(command, key, *chunk) for chunk in chunks(args)]

    @property
    def keys(self) -> set[str]:
        return {str(command[1]) for command in self.commands}

    def packed(self) -> bytes:
        return pack_for_lua(self.commands)
