"""Every method that the trainer fits. `warmstart.methods.model.KINDS` has their serving forms."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from warmstart.methods.interface import Method
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting import adl, dtree, popu, posterior

Fitter: TypeAlias = Callable[[Corpus, tuple[int, ...], np.random.Generator], Method]

FITTERS: dict[str, Fitter] = {
    "posterior": posterior.fit,
    "adl": adl.fit,
    "popu": popu.fit,
    "dtree": dtree.fit,
}
