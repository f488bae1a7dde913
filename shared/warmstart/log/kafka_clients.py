"""How every aiokafka client here connects, fails and stops."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka.errors import KafkaError
from aiokafka.helpers import create_ssl_context

from warmstart.errors import UnavailableError
from warmstart.settings import Settings
from warmstart.state.store import CONNECTION_ERRORS

PATIENCE = 10
"""Seconds after which a broker that does not answer counts as away."""


def connection_options(settings: Settings) -> dict[str, Any]:
    secure = settings.kafka_protocol.endswith("SSL")
    return {
        "bootstrap_servers": (settings.kafka or "").removeprefix("kafka://").split(","),
        "client_id": "warmstart",
        "security_protocol": settings.kafka_protocol,
        "ssl_context": create_ssl_context(cafile=settings.kafka_ca_file) if secure else None,
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": settings.kafka_password,
    }


@asynccontextmanager
async def failures(
    settings: Settings, patience: float = PATIENCE, kind: type[Exception] = UnavailableError
) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(patience):
            yield
    except (KafkaError, *CONNECTION_ERRORS) as error:
        cause = str(error) or f"no answer in {patience:g} seconds"
        raise kind(f"Kafka at {settings.kafka} failed: {cause}") from error


async def stop(client: Any) -> None:
    # A client whose broker is away would wait for it for ever.
    with suppress(TimeoutError, KafkaError):
        await asyncio.wait_for(client.stop(), 3)
