"""Private servers for tests, benchmarks and tools/cluster, using only the standard library.

Each has a temporary folder and free loopback ports, and is stopped when its `with` block ends.
"""

from .api import Api, ApiError
from .certificates import Certificates, make_certificates
from .cluster import SERVICES, Cluster, Replica
from .databases import DATABASE, Server, mariadb, postgres
from .kafka_broker import Kafka, kafka, kafka_jars
from .process import HOST, PASSWORD, PATIENCE_SECONDS, USER, Process, free_port, wait_until
from .redis_server import Redis, redis

__all__ = [
    "DATABASE",
    "HOST",
    "PASSWORD",
    "PATIENCE_SECONDS",
    "SERVICES",
    "USER",
    "Api",
    "ApiError",
    "Certificates",
    "Cluster",
    "Kafka",
    "Process",
    "Redis",
    "Replica",
    "Server",
    "free_port",
    "kafka",
    "kafka_jars",
    "make_certificates",
    "mariadb",
    "postgres",
    "redis",
    "wait_until",
]
