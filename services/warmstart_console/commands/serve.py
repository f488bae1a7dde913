"""`warmstart serve`."""

import click

PORTS = {"dashboard": 8000, "bandit": 8001, "questionnaire": 8002, "trainer": 8003}


@click.command("serve")
@click.argument("service", type=click.Choice(list(PORTS)))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="For HTTP. By default " + ", ".join(f"{n} {port}" for n, port in PORTS.items()) + ".",
)
def command(service: str, port: int | None) -> None:
    """Run one service, on WARMSTART_REDIS and WARMSTART_KAFKA.

    Run any number of each. `dashboard` serves the pages and every route, and consumes nothing.
    """
    import logging

    from warmstart.settings import Settings
    from warmstart_console.stack.folder import with_keys
    from warmstart_console.stack.running import run
    from warmstart_console.stack.server import SERVICES, listen, serving

    async def serve() -> None:
        settings = with_keys(Settings.load())
        routes = SERVICES if service == "dashboard" else [service]
        with listen(settings.host, PORTS[service] if port is None else port) as listener:
            async with serving(settings, listener, routes=routes, work=[service]) as running:
                logging.getLogger(__name__).info("%s is up at %s", service, running.url)
                await running.wait()

    run(serve())
