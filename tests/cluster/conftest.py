"""Fixtures: one `kafka` and one `redis` for the session, and clusters of the services on them."""

import contextlib

import pytest

import servers
from databases import clients

pytest.register_assert_rewrite("cluster.loads")


@pytest.fixture(scope="session")
def kafka():
    with servers.kafka(sasl=True) as broker:
        yield broker


@pytest.fixture(scope="session")
def redis():
    with servers.redis() as server:
        yield server


@pytest.fixture
def db(postgres_admin):
    """An empty PostgreSQL database."""
    with contextlib.closing(clients.Postgres("db", postgres_admin)) as database:
        yield database


@pytest.fixture
def new_cluster(kafka, redis, penstock):
    """Starts a cluster whose file root is the folder of `penstock`, which becomes its client.

    It takes the flags and options of `servers.Cluster`, and perhaps other servers.
    """
    with contextlib.ExitStack() as stack:

        def start(*flags, brokers=kafka.brokers, redis_url=redis.url, **options):
            if "--partitions" not in flags:
                flags += ("--partitions", 4)  # Each one that is left behind slows the broker.
            cluster = servers.Cluster(brokers, redis_url, penstock.folder, *flags, **options)
            stack.enter_context(cluster)
            stack.callback(lambda: print(cluster.log_tails()))  # Shown if the test fails.
            if cluster.of("scheduler"):
                penstock.env |= cluster.client_env
            return cluster

        yield start


@pytest.fixture
def cluster(new_cluster):
    """One replica of each service."""
    return new_cluster()
