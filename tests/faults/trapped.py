"""The `warmstart` command, with traps that stop it at the worst moments.

SIGUSR1 makes it freeze between its next read and that batch's commit. SIGUSR2 makes it freeze
between a commit and the sending of its outbox. With UNFENCED set, commits ignore the fence.
"""

import hashlib
import os
import re
import signal

from warmstart.commit import cursor
from warmstart.commit.cursor import Cursor
from warmstart_console.cli import main

BEFORE_COMMIT, BEFORE_SENDING = signal.SIGUSR1, signal.SIGUSR2


def set_traps():
    armed, commit, send = set(), Cursor.commit, Cursor._send

    def spring(trap, at, position):
        if trap in armed:
            armed.remove(trap)
            print(f"frozen at {at.topic} {at.partition} {position}", flush=True)
            signal.raise_signal(signal.SIGSTOP)

    async def trapped_commit(self, changes, position, *rest):
        if changes.commands and position != self.position:
            spring(BEFORE_COMMIT, self, position)
        await commit(self, changes, position, *rest)

    async def trapped_send(self, outgoing):
        spring(BEFORE_SENDING, self, self.position)
        await send(self, outgoing)

    Cursor.commit, Cursor._send = trapped_commit, trapped_send
    for trap in BEFORE_COMMIT, BEFORE_SENDING:
        signal.signal(trap, lambda number, _: armed.add(number))


def remove_fence():
    script = cursor.COMMIT
    script.source, found = re.subn(rb"local fenced = .*", b"local fenced = false", script.source)
    assert found == 1
    script.digest = hashlib.sha1(script.source).hexdigest()


if __name__ == "__main__":
    set_traps()
    if os.environ.get("UNFENCED"):
        remove_fence()
    main()
