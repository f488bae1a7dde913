"""The posterior method: a belief about the user's taste, and the questions that sharpen it."""

from warmstart.methods.posterior.method import Posterior

__all__ = ["Posterior"]
