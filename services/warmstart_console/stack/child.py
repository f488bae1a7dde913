"""A server that this process starts on loopback, looks after and stops."""

import asyncio
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from warmstart.errors import WarmstartError

LOOPBACK = "127.0.0.1"
START_SECONDS = 300
STOP_SECONDS = 30


def free_port(preferred: int = 0) -> int:
    with suppress(OSError), socket.create_server((LOOPBACK, preferred)) as probe:
        return int(probe.getsockname()[1])
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


class Child(ABC):
    """All that it stores is in `folder`, and a new one on the same folder takes that up."""

    name: str

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.process: subprocess.Popen[bytes] | None = None
        self._end_orphan()
        self.port = self._lasting_port("port")

    @abstractmethod
    def _command(self) -> list[str | Path]:
        """Prepare the folder, and say how to start."""

    @abstractmethod
    def _answers(self) -> bool: ...

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def start(self) -> None:
        output = self.folder / "output.log"
        with output.open("ab") as file:
            # In its own process group, so that Ctrl-C does not end it before the workers drain.
            self.process = subprocess.Popen(
                self._command(),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        born = psutil.Process(self.process.pid).create_time()
        (self.folder / "process").write_text(f"{self.process.pid} {born}")
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if not self.running or time.monotonic() > deadline:
                self.stop()
                last = output.read_text(errors="replace").strip().rpartition("\n")[2]
                raise WarmstartError(f"{self.name} did not start: {last} (see {output})")
            time.sleep(0.02)

    async def start_in_thread(self) -> None:
        starting = asyncio.ensure_future(asyncio.to_thread(self.start))
        try:
            await asyncio.shield(starting)
        finally:
            # A thread cannot be cancelled, and what it started after `stop` would be left behind.
            await asyncio.wait([starting])

    def stop(self) -> None:
        if self.process and self.running:
            _end(psutil.Process(self.process.pid))
            self.process.wait()

    def _lasting_port(self, name: str) -> int:
        """The same as last time if it is free, so that other programs can keep their address."""
        file = self.folder / name
        port = free_port(int(file.read_text() or 0) if file.exists() else 0)
        file.write_text(str(port))
        return port

    def _end_orphan(self) -> None:
        """One is left when its parent is killed. Its time of birth tells it from a reused pid."""
        with suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            pid, born = (self.folder / "process").read_text().split()
            if abs((orphan := psutil.Process(int(pid))).create_time() - float(born)) < 1:
                _end(orphan)


def _end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()  # One that is frozen would never see the signal.
        deadline = time.monotonic() + STOP_SECONDS
        # An orphan that nobody reaps stays a zombie, which `wait` would take for alive.
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)
