"""Kafka Connect, standalone, moving a file's lines through a topic into another file."""

import contextlib
import functools
import time
from collections.abc import Iterator
from pathlib import Path

import servers

# Far above the defaults, which suit small messages that must arrive soon.
TUNING = (
    "producer.batch.size=524288",
    "producer.linger.ms=10",
    "producer.send.buffer.bytes=-1",
    "consumer.max.poll.records=10000",
    "consumer.max.partition.fetch.bytes=8388608",
    "consumer.receive.buffer.bytes=-1",
)
_STRINGS = "org.apache.kafka.connect.storage.StringConverter"
# The source can keep a file's last lines in its buffer until more arrive.
_HELD_BACK_BYTES = 4096


class Connect:
    def __init__(self, address: str, folder: Path) -> None:
        self.api = servers.Api(address, token="")
        self.folder = folder
        self.moves = 0

    def version(self) -> str:
        return str(self.api.get("/")["version"])

    def move(self, source: Path) -> float:
        """Gives the seconds from the first of the lines in the new file to the last.

        That leaves out the start of the JVM, of the connectors and of the consumer group.
        """
        self.moves += 1
        topic = f"connect-{self.moves}"
        primer, target = self.folder / "primer", self.folder / "moved"
        primer.write_text("This line creates the topic, and shows that the sink is up.\n")
        target.write_text("")
        primed = primer.stat().st_size
        whole = primed + _moved_bytes(source) - _HELD_BACK_BYTES

        def moved() -> int:
            return target.stat().st_size

        with self._source(primer, topic), self._connector("Sink", target, {"topics": topic}):
            servers.wait_until(lambda: moved() == primed, "Connect's sink")
            with self._source(source, topic):
                servers.wait_until(lambda: moved() > primed, "Connect's source")
                began = time.perf_counter()
                while (so_far := moved()) < whole:
                    servers.wait_until(lambda: moved() > so_far, "Connect to go on")
                    time.sleep(0.01)
                return time.perf_counter() - began

    def _source(self, file: Path, topic: str) -> contextlib.AbstractContextManager[None]:
        # One partition, as the lines must keep their order.
        creation = {
            f"topic.creation.default.{k}": "1" for k in ("partitions", "replication.factor")
        }
        return self._connector("Source", file, {"topic": topic, **creation})

    @contextlib.contextmanager
    def _connector(self, kind: str, file: Path, settings: dict[str, str]) -> Iterator[None]:
        name = f"{file.stem}-{self.moves}"
        settings |= {"connector.class": f"FileStream{kind}", "file": str(file)}
        self.api.post("/connectors", name=name, config=settings)
        yield
        self.api.delete(f"/connectors/{name}")


@functools.cache
def _moved_bytes(source: Path) -> int:
    with source.open("rb") as lines:
        return sum(len(line.rstrip(b"\r\n")) + 1 for line in lines)


@contextlib.contextmanager
def connect(brokers: str, folder: Path) -> Iterator[Connect]:
    address = f"{servers.HOST}:{servers.free_port()}"
    settings = [
        f"bootstrap.servers={brokers}",
        f"listeners=http://{address}",
        f"key.converter={_STRINGS}",
        f"value.converter={_STRINGS}",
        "offset.storage.file.filename=offsets",
        "plugin.discovery=service_load",
        "consumer.metadata.max.age.ms=1000",  # The sink may start before its topic exists.
        *TUNING,
    ]
    folder.mkdir()
    (folder / "worker.properties").write_text("\n".join(settings))
    java = ["java", "-Xms1g", "-Xmx2g", "-XX:+UseParallelGC", f"-Djava.io.tmpdir={folder}"]
    java += ["-cp", f"{servers.kafka_jars(connect=True)}/*"]
    command = [*java, "org.apache.kafka.connect.cli.ConnectStandalone", "worker.properties"]
    with servers.Process(command, folder / "worker.log", ready="Kafka Connect started"):
        yield Connect(address, folder)
