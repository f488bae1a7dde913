"""The dashboard, and the page on which to try the questionnaire."""

from starlette.routing import BaseRoute


def routes() -> list[BaseRoute]:
    return []
