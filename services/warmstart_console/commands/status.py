"""`warmstart status`."""

import json

import click


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """Show the health and lag of the running stack. Exits non-zero if it is not healthy."""
    import httpx

    from warmstart.backend import Backend
    from warmstart.errors import UnavailableError
    from warmstart.events import Topic
    from warmstart.health import Health, measure
    from warmstart.state.control import Control
    from warmstart_console.stack.folder import find_stack
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import print_table

    settings, url = find_stack()
    if url:
        try:
            httpx.get(f"{url}/healthz", trust_env=False).raise_for_status()
        except httpx.HTTPError:
            raise UnavailableError(f"nothing answers at {url}; run `warmstart up` again") from None

    async def look(backend: Backend) -> tuple[Health, Control, str]:
        return await measure(backend), backend.control.current, backend.store.address

    health, control, redis = with_stack(look)
    if health.problem:
        raise UnavailableError(health.problem)
    facts = {
        "url": url,
        "kafka": settings.kafka,
        "redis": redis,
        "model": control.live,
        "scale": control.scale and str(control.scale),
    }
    if as_json:
        click.echo(
            json.dumps({"healthy": True, **facts, "lag": health.lag, "logged": health.logged})
        )
        return
    print_table("Healthy", ("", ""), ((name, value or "none") for name, value in facts.items()))
    rows = (
        (t, f"{health.logged[t]:,}", f"{health.lag[t]:,}" if t in health.lag else "") for t in Topic
    )
    print_table("Topics", ("Topic", "Events logged", "Not yet applied"), rows)
