"""A published version: its items and its fitted methods, as arrays. Nothing is unpickled."""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warmstart.arrays import Arrays, Ints
from warmstart.errors import WarmstartError
from warmstart.methods.adl import Adl
from warmstart.methods.interface import Method
from warmstart.methods.popu import Popu
from warmstart.methods.posterior import Posterior
from warmstart.scale import Scale

FORMAT = 1
KINDS: dict[str, type[Method]] = {"adl": Adl, "dtree": Adl, "popu": Popu, "posterior": Posterior}


@dataclass(frozen=True, eq=False)
class Model:
    version: str
    items: list[str]
    counts: Ints
    """[items]: how many ratings each had."""
    scale: Scale | None
    methods: Mapping[str, Method]
    default: str

    @cached_property
    def index(self) -> dict[str, int]:
        return {item: index for index, item in enumerate(self.items)}

    def resolve(self, method: str | None) -> str:
        """That method if this version has it, and otherwise the default."""
        return method if method and method in self.methods else self.default

    def to_arrays(self) -> Arrays:
        header = {
            "format": FORMAT,
            "items": self.items,
            "scale": self.scale and [self.scale.low, self.scale.high],
            "methods": list(self.methods),
            "default": self.default,
        }
        arrays: Arrays = {
            "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
            "counts": self.counts,
        }
        for name, method in self.methods.items():
            arrays |= {f"{name}/{part}": array for part, array in method.to_arrays().items()}
        return arrays

    @classmethod
    def from_arrays(cls, version: str, arrays: Arrays) -> Model:
        header = json.loads(arrays["header"].tobytes())
        if header["format"] > FORMAT:
            raise WarmstartError(f"model {version} is from a newer release; upgrade Warmstart")
        methods = {}
        for name in header["methods"]:
            own = (key for key in arrays if key.startswith(f"{name}/"))
            methods[name] = KINDS[name].from_arrays({k.partition("/")[2]: arrays[k] for k in own})
        scale = header["scale"] and Scale(*header["scale"])
        return cls(version, header["items"], arrays["counts"], scale, methods, header["default"])


def pack(arrays: Arrays) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


def unpack(packed: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(packed), allow_pickle=False))
