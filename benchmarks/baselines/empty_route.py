"""A Starlette route that does nothing, on the server that Warmstart's routes run on."""

import sys

import uvloop
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from warmstart_console.stack.child import LOOPBACK
from warmstart_console.stack.server import HttpServer, listen


async def empty(_: Request) -> Response:
    return Response()


if __name__ == "__main__":
    app = Starlette(routes=[Route("/v1/decisions", empty, methods=["POST"])])
    uvloop.run(HttpServer(app).serve([listen(LOOPBACK, int(sys.argv[1]))]))
