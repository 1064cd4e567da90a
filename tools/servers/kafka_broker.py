"""A one-node Apache Kafka in KRaft mode, from its own jars."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from .certificates import Certificates, make_certificates
from .process import HOST, PASSWORD, USER, Process, find, free_port, private_folder, run

_POM = Path(__file__).with_name("pom.xml")
_SINGLE_NODE = (
    "process.roles=broker,controller",
    "node.id=1",
    "controller.listener.names=CONTROLLER",
    "listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
    "log.dirs=data",
    "auto.create.topics.enable=false",
    "offsets.topic.replication.factor=1",
    "offsets.topic.num.partitions=1",
    "transaction.state.log.replication.factor=1",
    "transaction.state.log.min.isr=1",
    "group.initial.rebalance.delay.ms=0",
    "log.cleaner.dedupe.buffer.size=4194304",
    # A broker that was killed cannot register again until its old session has run out.
    "broker.session.timeout.ms=3000",
    "broker.heartbeat.interval.ms=300",
)
# The optimising compiler would take more CPU time than it saves in a short life.
_LIGHT_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def kafka_jars(connect: bool = False) -> Path:
    """The folder of the broker's jars, or Kafka Connect's too. Maven fills it on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "penstock/kafka"
    version = hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]
    folder = cache / f"{'connect' if connect else 'broker'}-{version}"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            partial = cache / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            maven = [find("mvn"), "--batch-mode", "--quiet", "--file", str(_POM)]
            maven += ["--activate-profiles", "connect"] if connect else []
            run([*maven, "dependency:copy-dependencies", f"-DoutputDirectory={partial}"], cache)
            partial.rename(folder)
    return folder


class Kafka(Process):
    def __init__(self, folder: Path, settings: Sequence[str], sasl: bool, light: bool) -> None:
        self.brokers = f"{HOST}:{free_port()}"
        # The listener that asks for TLS and a login, and librdkafka's settings for it.
        self.sasl_brokers = ""
        self.sasl_settings: dict[str, str] = {}
        controller = f"{HOST}:{free_port()}"
        listeners = f"PLAINTEXT://{self.brokers}"
        own = [*_SINGLE_NODE, f"controller.quorum.voters=1@{controller}"]
        if sasl:
            own += self._add_sasl(make_certificates(folder))
            listeners += f",SASL_SSL://{self.sasl_brokers}"
        own += [f"listeners={listeners},CONTROLLER://{controller}"]
        own += [f"advertised.listeners={listeners}"]
        (folder / "server.properties").write_text("\n".join([*own, *settings, ""]))

        # Its native libraries are unpacked into the temporary folder, and stay after a kill.
        java = [find("java"), "-cp", f"{kafka_jars()}/*", f"-Djava.io.tmpdir={folder}"]
        storage = ["format", f"--cluster-id={secrets.token_urlsafe(16)}", "-c", "server.properties"]
        run([*java, *_LIGHT_JVM, "kafka.tools.StorageTool", *storage], folder)
        java += _LIGHT_JVM if light else ["-Xms1g", "-Xmx1g"]
        command = [*java, "kafka.Kafka", "server.properties"]
        super().__init__(command, folder / "server.log", "Kafka Server started")

    def _add_sasl(self, certificates: Certificates) -> list[str]:
        self.sasl_brokers = f"{HOST}:{free_port()}"
        self.sasl_settings = {
            "security.protocol": "sasl_ssl",
            "sasl.mechanism": "PLAIN",
            "sasl.username": USER,
            "sasl.password": PASSWORD,
            "ssl.ca.location": str(certificates.ca),
        }
        keystore = certificates.key.with_name("keystore.pem")
        keystore.write_text(certificates.key.read_text() + certificates.cert.read_text())
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        logins = f'{module} required user_{USER}="{PASSWORD}";'
        return [
            "ssl.keystore.type=PEM",
            f"ssl.keystore.location={keystore}",
            "sasl.enabled.mechanisms=PLAIN",
            f"listener.name.sasl_ssl.plain.sasl.jaas.config={logins}",
        ]


@contextlib.contextmanager
def kafka(*settings: str, sasl: bool = False, light: bool = True) -> Iterator[Kafka]:
    """A broker, with settings such as `num.io.threads=2`. `sasl` adds a second listener.

    A `light` JVM starts sooner; the other has the heap that Kafka's own script gives it.
    """
    with private_folder("kafka") as folder, Kafka(folder, settings, sasl, light) as broker:
        yield broker
