"""The routes that describe the others."""

from collections.abc import Sequence

from warmstart.settings import Settings
from warmstart.web.endpoint import Endpoint


def spec_endpoints(endpoints: Sequence[Endpoint], settings: Settings) -> list[Endpoint]:
    return []
