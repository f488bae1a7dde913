"""A real Kafka broker in KRaft mode, alone on loopback, for trials and tests."""

import socket
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from warmstart_console.stack import programs
from warmstart_console.stack.child import LOOPBACK, Child

# Request 18, ApiVersions, in its version 0. The broker answers it only once it is ready.
HELLO = bytes.fromhex("0000000a 0012 0000 00000001 ffff")


class LocalKafka(Child):
    name = "Kafka"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.address = f"{LOOPBACK}:{self.port}"
        controller = f"{LOOPBACK}:{self._lasting_port('controller-port')}"
        self.format_options: Sequence[str] = ()
        self.properties: Mapping[str, object] = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": "data",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        }

    def _command(self) -> list[str | Path]:
        config = self.folder / "server.properties"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        java: list[str | Path] = [
            programs.java(),
            *("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            *("-cp", programs.kafka_jars() / "*"),
        ]
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = f"--cluster-id={uuid.uuid4().hex[:21]}A"
            storage = ["kafka.tools.StorageTool", "format", cluster, *self.format_options]
            programs.run([*java, *storage, "--config", config], cwd=self.folder)
        return [*java, "kafka.Kafka", config]

    def _answers(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=1) as connection:
                connection.sendall(HELLO)
                return bool(connection.recv(4))
        except OSError:
            return False
