"""Starting programs, and reading their CPU time and peak memory from outside."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.harness.figures import BenchmarkError

ROOT = Path(__file__).parents[2]
WARMSTART = (sys.executable, "-m", "warmstart_console")


class Program(psutil.Popen):
    """A child that inherits no setting of Warmstart's but those in `variables`."""

    def __init__(self, command: Sequence[object], variables: Mapping[str, str], folder: Path):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WARMSTART_")}
        self.output = folder / "output.log"
        with self.output.open("wb") as output:
            super().__init__(
                list(map(str, command)),
                env={**inherited, "PYTHONPATH": str(ROOT), **variables},
                cwd=folder,
                stdout=output,
                stderr=output,
            )

    def check(self) -> None:
        if self.poll():
            last = self.output.read_text(errors="replace")[-2000:]
            raise BenchmarkError(f"{' '.join(self.args[2:])} failed:\n{last}")


@contextmanager
def started(
    command: Sequence[object], variables: Mapping[str, str], folder: Path
) -> Iterator[Program]:
    program = Program(command, variables, folder)
    try:
        yield program
    finally:
        if program.poll() is None:
            program.kill()  # Nothing that it holds is wanted, and Faust takes seconds to drain.
            program.wait()


@contextmanager
def frozen(program: Program) -> Iterator[None]:
    program.suspend()
    try:
        yield
    finally:
        program.resume()


def cpu_seconds(*processes: psutil.Process) -> float:
    """Of all their threads, in user and kernel mode, and of the children that they have reaped."""
    total = 0.0
    for process in processes:
        times = process.cpu_times()
        total += times.children_user + times.children_system
        if sys.platform == "linux":  # Where those count in steps of 10 ms, but this clock does not.
            total += time.clock_gettime(~process.pid << 3 | 2)
        else:
            total += times.user + times.system
    return total


def peak_megabytes(*processes: psutil.Process) -> float:
    """The sum of their high-water marks. Only Linux keeps one; elsewhere, their present sizes."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess, ProcessLookupError, FileNotFoundError):
            if sys.platform != "linux":
                total += process.memory_info().rss
            elif mark := re.search(
                r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            ):
                total += 1024 * int(mark[1])
    return total / 1e6


def peers_python() -> Path:
    """The peers' pins conflict with ours, so they are installed into an environment apart."""
    uv, environment = Path(sys.executable).with_name("uv"), ROOT / ".venv-bench"
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, environment], check=True)
    options = ["--quiet", "--system-certs", "--compile-bytecode", "--python", python]
    subprocess.run([uv, "pip", "sync", *options, ROOT / "requirements" / "peers.txt"], check=True)
    return python
