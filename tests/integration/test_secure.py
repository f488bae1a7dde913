"""The services on a Kafka that requires SASL/SCRAM over TLS, and on a Redis that requires TLS."""

import re
import shutil
import socket
import ssl
import subprocess

import pytest

from tests.stacks import ADMIN_KEY, BASICS, in_process
from warmstart.backend import connect
from warmstart.client import AsyncClient
from warmstart.errors import UnavailableError
from warmstart.settings import Settings
from warmstart_console.stack.child import LOOPBACK
from warmstart_console.stack.local_kafka import HELLO, LocalKafka
from warmstart_console.stack.local_redis import LocalRedis

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="it needs openssl")

PASSWORD = "kafka-password-for-tests"


def self_signed(folder):
    """A certificate for loopback, and a file that holds both it and its key."""
    certificate, key, both = (folder / f"{name}.pem" for name in ("certificate", "key", "both"))
    options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=warmstart-test"
    names = ["-addext", f"subjectAltName=IP:{LOOPBACK}"]
    command = ["openssl", *options.split(), *names, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    return certificate, both


class SecureKafka(LocalKafka):
    def __init__(self, folder):
        super().__init__(folder)
        self.certificate, both = self_signed(self.folder)
        login = (
            "org.apache.kafka.common.security.scram.ScramLoginModule required "
            f'username="warmstart" password="{PASSWORD}";'
        )
        self.format_options = ["--add-scram", f"SCRAM-SHA-512=[name=warmstart,password={PASSWORD}]"]
        self.properties |= {
            "listeners": self.properties["listeners"].replace("PLAINTEXT", "SASL_SSL"),
            "listener.security.protocol.map": "SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "SASL_SSL",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "sasl.mechanism.inter.broker.protocol": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": both,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
        }

    def _answers(self):
        context = ssl.create_default_context(cafile=self.certificate)
        try:
            with (
                socket.create_connection((LOOPBACK, self.port), timeout=5) as plain,
                context.wrap_socket(plain, server_hostname=LOOPBACK) as connection,
            ):
                connection.sendall(HELLO)
                return bool(connection.recv(4))
        except OSError:
            return False


class SecureRedis(LocalRedis):
    def __init__(self, folder):
        super().__init__(folder)
        certificate, both = self_signed(self.folder)
        self._config |= {
            "port": 0,
            "tls-port": self.port,
            "tls-cert-file": certificate,
            "tls-key-file": both,
            "tls-auth-clients": "no",
        }
        self.url = f"{self.url.replace('redis://', 'rediss://')}?ssl_ca_certs={certificate}"


@pytest.fixture(scope="module")
def secure_kafka(tmp_path_factory):
    with SecureKafka(tmp_path_factory.mktemp("secure-kafka")) as broker:
        yield {
            "kafka": broker.address,
            "kafka_protocol": "SASL_SSL",
            "kafka_username": "warmstart",
            "kafka_password": PASSWORD,
            "kafka_ca_file": broker.certificate,
        }


@pytest.fixture
def secure_redis(tmp_path):
    with SecureRedis(tmp_path / "secure-redis") as server:
        yield server


async def test_a_questionnaire_earns_its_reward_over_tls(secure_kafka, secure_redis, tmp_path):
    settings = Settings.load(data_dir=tmp_path, redis=secure_redis.url, **BASICS, **secure_kafka)
    async with (
        in_process(settings) as stack,
        AsyncClient(stack.url, ADMIN_KEY, timeout=60) as client,
    ):
        await client.put_experiment("home", ["a"], {"ts": {"kind": "thompson"}})
        await client.put_items({"id": item} for item in range(15))
        choice = await client.decide("home", "u")
        stage = await client.questionnaire("u", decision=choice["id"], reward_on="finish")
        while not stage["done"]:
            stage = await client.questionnaire("u", {item["id"]: 4 for item in stage["items"]})
        [offer] = await stack.events("recommendations")
        assert len(offer["items"]) == 5
        report = await stack.experiment("home")
        assert report["policies"]["ts"]["arms"] == {"a": {"pulls": 1, "reward": 1}}


def test_a_wrong_kafka_password_is_named_in_one_line(secure_kafka, redis, shell):
    shell.configure(redis=redis.url, **secure_kafka | {"kafka_password": "mistyped"})
    done = shell.run("serve", "bandit", "--port", 0, check=False)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert re.search(f"Kafka at {secure_kafka['kafka']} .*invalid credentials", line)
    assert "mistyped" not in line


async def test_a_certificate_that_is_not_trusted_is_refused(secure_kafka, secure_redis):
    for server, doubt in [
        ("Kafka", {"kafka_ca_file": None}),
        ("Redis", {"redis": secure_redis.url.partition("?")[0]}),
    ]:
        settings = Settings.load(**{"redis": secure_redis.url} | secure_kafka | doubt)
        with pytest.raises(UnavailableError, match=f"{server} at .*certificate verify failed"):
            async with connect(settings):
                pass
