"""What a benchmark is given: somewhere to write, and how much to do."""

import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Bench:
    scratch: Path
    quick: bool

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def size(self, full: int) -> int:
        return max(1, full // 10) if self.quick else full

    @property
    def rounds(self) -> range:
        return range(2 if self.quick else 5)
