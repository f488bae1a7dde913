"""The trainer's HTTP routes."""

from typing import Any

from pydantic import with_config
from typing_extensions import TypedDict

from warmstart.backend import Backend
from warmstart.errors import NotFoundError
from warmstart.fields import CLOSED, Id
from warmstart.methods.adl import Adl
from warmstart.methods.outline import outline
from warmstart.state.control import Choice, Control, Version
from warmstart.state.models import Models
from warmstart.web.endpoint import Access, endpoint
from warmstart_trainer.publishing import versions


class Registry(TypedDict):
    live: str | None
    held: bool
    """Whether training leaves the live version in place."""
    choice: Choice
    versions: list[Version]
    """The newest first."""


@with_config(CLOSED)
class Hold(TypedDict):
    version: Id


class Routes:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._models = Models(backend.store)

    @endpoint("GET", "/v1/models", Access.ADMIN)
    async def list_models(self) -> Registry:
        """Every kept version, with its scores on held-out users."""
        return _registry(await self._backend.control.refresh())

    @endpoint("PUT", "/v1/models/hold", Access.ADMIN)
    async def use_model(self, body: Hold) -> Registry:
        """Roll back or forward to a version, and hold it until it is released."""
        return _registry(await versions.use(self._backend, body["version"]))

    @endpoint("DELETE", "/v1/models/hold", Access.ADMIN)
    async def release_model(self) -> Registry:
        """Let training promote versions again."""
        return _registry(await versions.release(self._backend))

    @endpoint("GET", "/v1/models/trees", Access.ADMIN)
    async def trees(self, version: Id) -> list[Any]:
        """A version's ADL lists and trees, as nested `label` and `children`."""
        name = (await self._backend.control.refresh()).version(version).name
        model = await self._models.get(name)
        adl = model and model.methods.get("adl")
        if not model or not isinstance(adl, Adl):
            raise NotFoundError(f"version: {name} has no ADL trees")
        catalogue = await self._backend.catalogue()
        return outline(adl, [catalogue.title(item) for item in model.items])


def _registry(control: Control) -> Registry:
    newest_first = list(reversed(control.versions))
    return Registry(
        live=control.live, held=control.held, choice=control.choice, versions=newest_first
    )
