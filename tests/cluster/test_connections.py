"""How the services reach Kafka and Redis, and what each of them answers on its own ports."""

import json
import subprocess

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import servers
from server.clients import Grpc, Http, open_channel
from server.samples import SIGNING, signed
from servers import PASSWORD, SERVICES, wait_until

TOPICS = ("triggers", "events", "rejected", "assignments", "tasks", "chunks", "batches", "signals")


def assert_runs(penstock):
    penstock.connect(input="n\n007\n")
    penstock("apply", "connection.yaml")
    penstock("start", "test", "--wait")
    assert penstock.read() == "n\n007\n"


def logs(cluster):
    return "".join(replica.log.read_text() for replica in cluster.replicas)


def kafka_flags(settings):
    return [f"--kafka-setting={key}={value}" for key, value in settings.items()]


@pytest.fixture
def new_empty_cluster(new_cluster):
    def start(*flags, **options):
        return new_cluster(*flags, replicas=dict.fromkeys(SERVICES, 0), **options)

    return start


@pytest.mark.parametrize(
    ("unsafe", "safe"),
    [
        ("appendonly no", "appendonly yes"),
        ("appendfsync everysec", "appendfsync always"),
        ("maxmemory-policy allkeys-lru", "maxmemory-policy noeviction"),
        ("maxmemory-policy volatile-ttl", "maxmemory-policy noeviction"),
    ],
)
def test_a_redis_that_may_lose_data_is_refused(new_empty_cluster, unsafe, safe):
    with servers.redis(unsafe) as redis:
        cluster = new_empty_cluster(redis_url=redis.url)
        for service in SERVICES:
            replica = cluster.add(service, wait=False)
            assert replica.wait() == 1
            assert safe in replica.said()

        waived = new_empty_cluster(redis_url=f"{redis.url}?accept_loss=true")
        replica = waived.add("loader", wait=False)
        wait_until(lambda: replica.is_up() or not replica.running)
        assert replica.running == unsafe.startswith("appendfsync")


def test_redis_over_tls_with_a_password(new_cluster, new_empty_cluster, penstock, tmp_path_factory):
    with servers.redis(f"requirepass {PASSWORD}@/", tls=True) as redis:
        url = redis.url.replace("://", f"://:{PASSWORD}%40%2F@").replace("?", "/3?")
        cluster = new_cluster(redis_url=url)
        assert_runs(penstock)
        assert PASSWORD not in logs(cluster)

        stranger = servers.make_certificates(tmp_path_factory.mktemp("stranger"))
        for wrong, said in [
            (url.replace("%40%2F", "x"), "password"),
            (url.replace(str(redis.certificates.ca), str(stranger.ca)), "certificate"),
        ]:
            replica = new_empty_cluster(redis_url=wrong).add("loader", wait=False)
            wait_until(lambda replica=replica, said=said: said in replica.said(), said)
            assert not replica.is_up()
            assert PASSWORD not in replica.said()


def test_kafka_over_tls_with_a_login(kafka, new_cluster, new_empty_cluster, penstock):
    settings = "\n".join(f"{key}={value}" for key, value in kafka.sasl_settings.items())
    env = {"PENSTOCK_KAFKA_SETTING": settings}
    cluster = new_cluster("--log-level", "debug", brokers=kafka.sasl_brokers, env=env)
    assert_runs(penstock)
    assert PASSWORD not in logs(cluster)

    wrong = kafka_flags(kafka.sasl_settings | {"sasl.password": PASSWORD + "x"})
    replica = new_empty_cluster(*wrong, brokers=kafka.sasl_brokers).add("loader", wait=False)
    wait_until(lambda: "authentication" in replica.said().lower(), "the reason")
    assert not replica.is_up()
    assert PASSWORD not in replica.said()


def test_an_unknown_kafka_setting_is_refused(new_empty_cluster):
    replica = new_empty_cluster().add("loader", "--kafka-setting", "sasl.pasword=x", wait=False)
    assert replica.wait() == 2
    assert "sasl.pasword" in replica.said()


def test_a_service_waits_for_redis_and_is_ready_only_with_it(new_empty_cluster):
    with servers.redis() as redis:
        redis.kill()
        replica = new_empty_cluster(redis_url=redis.url).add("scheduler", wait=False)
        wait_until(lambda: "redis" in replica.said().lower(), "a complaint")
        assert not replica.is_up()
        redis.start()
        replica.wait_until_up()

        http = Http(replica.http, None)
        wait_until(lambda: http.send("GET", "/readyz").status == 200)
        redis.kill()
        wait_until(lambda: http.send("GET", "/readyz").status == 503)
        assert http.send("GET", "/healthz").status == 200
        assert Http(replica.http, replica.api.token).send("GET", "/api/runs").status == 503
        redis.start()
        wait_until(lambda: http.send("GET", "/readyz").status == 200)


def test_a_prefix_keeps_clusters_apart(kafka, new_cluster, new_empty_cluster, penstock):
    cluster = new_cluster("--partitions", 3)
    assert_runs(penstock)
    listing = json.loads(subprocess.check_output(["kcat", "-b", kafka.brokers, "-L", "-J"]))
    own = {
        topic["topic"]: len(topic["partitions"])
        for topic in listing["topics"]
        if topic["topic"].startswith(cluster.prefix)
    }
    assert set(own) == set(map(cluster.topic, TOPICS))
    assert own[cluster.topic("chunks")] == 3

    # This prefix starts with the other.
    other = new_empty_cluster(prefix=f"{cluster.prefix}2").add("scheduler")
    assert other.api.get("/api/connections")["connections"] == []
    assert other.api.get("/api/runs")["runs"] == []
    Http(other.http, cluster.token).get("/api/runs", status=401)


def test_a_secret_reaches_the_services_but_neither_kafka_nor_redis(cluster, redis, penstock):
    penstock.connect(SIGNING % PASSWORD, "n\n1\n")
    penstock("apply", "connection.yaml")
    penstock("start", "test", "--wait")
    assert penstock.read() == signed(PASSWORD)

    stored = [path.read_bytes() for path in redis.log.parent.glob("appendonlydir/*")]
    assert any(cluster.prefix.encode() in data for data in stored)
    for topic in map(cluster.topic, TOPICS):
        read_all = ["-C", "-e", "-q", "-X", "fetch.wait.max.ms=10"]
        stored += [subprocess.check_output(["kcat", "-b", cluster.brokers, "-t", topic, *read_all])]
    assert not any(PASSWORD.encode() in data for data in stored)
    assert PASSWORD not in logs(cluster)


def test_every_service_can_be_controlled(cluster, penstock):
    assert_runs(penstock)
    owner = {"owner": "Ada", "email": "ada@example.com"}
    viewer = cluster.api.post("/api/tokens", role="VIEWER", **owner)["secret"]
    for replica in cluster.replicas:
        http = Http(replica.http, cluster.token)
        concurrency = 1 if replica.service == "notifier" else 3
        penstock("service", "concurrency", concurrency, "--server", replica.grpc)
        penstock("service", "log-level", "debug", "--server", replica.grpc)
        status = Http(replica.http, viewer).get("/api/status")
        (own,) = status["services"]
        assert (own["name"], own["concurrency"]) == (replica.service, concurrency)
        assert (status["log_level"], status["draining"]) == ("debug", False)
        assert http.metric("penstock_api_calls_total", method="SetConcurrency") == 1
        assert http.send("GET", "/readyz").status == 200
        Http(replica.http, None).get("/api/status", status=401)
        Http(replica.http, viewer).post("/api/drain", status=403)
        is_scheduler = replica.service == "scheduler"
        http.get("/api/runs", status=200 if is_scheduler else 404)
    assert_runs(penstock)
    audited = [entry["method"] for entry in cluster.api.items("/api/audit", "entries")]
    assert audited.count("SetLogLevel") == len(SERVICES)

    for replica in cluster.replicas:
        with open_channel(replica.grpc) as channel:
            assert Grpc(channel, cluster.token)("Drain").draining
            check, stopped = HealthStub(channel).Check, HealthCheckResponse.NOT_SERVING
            wait_until(lambda c=check, s=stopped: c(HealthCheckRequest()).status == s)
        assert Http(replica.http, None).send("GET", "/readyz").status == 503
        assert replica.terminate() == 0
        assert len(replica.entries()) == len(replica.said().splitlines())
        assert {entry["service"] for entry in replica.entries()} == {replica.service}
