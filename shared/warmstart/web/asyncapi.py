"""The AsyncAPI 3 description of the topics, as the services see them."""

from importlib.metadata import version
from typing import Any, NamedTuple

from pydantic_core.core_schema import TupleSchema

from warmstart import events, limits
from warmstart.events import Topic
from warmstart.settings import Settings
from warmstart.web.schemas import Dialect, Json, json_schemas

ABOUT = (
    f"Each record is one JSON object of at most {limits.EVENT_BYTES} bytes. Records that the "
    "services receive may have any key, or none. Those that they send are delivered at least "
    "once, and a repeat has the same id. Without a server, the log is embedded in Redis."
)
MECHANISMS = {"PLAIN": "plain", "SCRAM-SHA-256": "scramSha256", "SCRAM-SHA-512": "scramSha512"}


class Channel(NamedTuple):
    event: Any
    action: str
    description: str


CHANNELS = {
    Topic.RATINGS: Channel(
        events.RatingsEvent, "receive", "What users say, and when they start, pause or leave."
    ),
    Topic.REWARDS: Channel(events.Reward, "receive", "What decisions and arms have earned."),
    Topic.DECISIONS: Channel(events.Decision, "send", "Every arm that was chosen for a user."),
    Topic.QUESTIONS: Channel(events.Questions, "send", "What to ask each user next."),
    Topic.RECOMMENDATIONS: Channel(
        events.Recommendations, "send", "What to offer each user whose questionnaire has ended."
    ),
    Topic.DEAD_LETTERS: Channel(events.DeadLetter, "send", "Every event that was refused."),
}


class Draft7(Dialect):
    """AsyncAPI's schemas extend draft 7, which has no `prefixItems`."""

    def tuple_schema(self, schema: TupleSchema) -> Json:
        described = super().tuple_schema(schema)
        described["items"] = described.pop("prefixItems")
        return described


def asyncapi(settings: Settings) -> Json:
    payloads, shared = json_schemas({topic: CHANNELS[topic].event for topic in Topic}, Draft7)
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Warmstart", "version": version("warmstart"), "description": ABOUT},
        "defaultContentType": "application/json",
        "servers": _servers(settings),
        "channels": {
            topic: {
                "address": f"{settings.topic_prefix}{topic}",
                "description": channel.description,
                "messages": {"event": {"name": topic, "payload": payloads[topic]}},
            }
            for topic, channel in CHANNELS.items()
        },
        "operations": {
            f"{action}-{topic}": {"action": action, "channel": {"$ref": f"#/channels/{topic}"}}
            for topic, (_, action, _) in CHANNELS.items()
        },
        "components": {"schemas": shared},
    }


def _servers(settings: Settings) -> Json:
    protocol = settings.kafka_protocol
    sasl = [{"type": MECHANISMS[settings.kafka_mechanism]}] if protocol.startswith("SASL") else []
    server = {"protocol": "kafka-secure" if protocol.endswith("SSL") else "kafka", "security": sasl}
    hosts = settings.kafka.removeprefix("kafka://").split(",") if settings.kafka else []
    return {f"broker-{place}": {"host": host, **server} for place, host in enumerate(hosts, 1)}
