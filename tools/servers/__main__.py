"""Starts Kafka, Redis and the five services on loopback. Their state goes when they stop."""

import argparse
import contextlib
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .cluster import PENSTOCK, Cluster
from .kafka_broker import kafka
from .redis_server import redis


@contextlib.contextmanager
def local_cluster(options: argparse.Namespace) -> Iterator[Cluster]:
    print("Starting Kafka, Redis and the services.", file=sys.stderr)
    files, flags = options.files.resolve(), shlex.split(options.flags)
    with (
        kafka() as broker,
        redis() as store,
        Cluster(
            broker.brokers, store.url, files, *flags, replicas=options.replicas, prefix="penstock"
        ) as cluster,
    ):
        yield cluster


def describe(cluster: Cluster) -> None:
    for replica in cluster.replicas:
        print(f"{replica.service:12} HTTP {replica.http}  gRPC {replica.grpc}")
    variables = " ".join(f"{name}={value}" for name, value in cluster.client_env.items())
    print(
        f"{'Kafka':12} {cluster.brokers}\n"
        f"{'Redis':12} {cluster.redis_url}\n"
        f"{'File root':12} {cluster.files}\n"
        f"{'Logs':12} {cluster.folder}\n\n"
        "In another shell, with FILE in the file root:\n"
        f"  export {variables}\n"
        f"  {PENSTOCK} apply FILE\n"
        f"  {PENSTOCK} start NAME --wait\n"
        f'  curl -H "Authorization: Bearer $PENSTOCK_TOKEN" {cluster.scheduler.http}/api/runs\n'
        f"  kcat -b {cluster.brokers} -C -t {cluster.topic('events')}\n\n"
        "Ctrl-C stops everything and removes its state.",
        flush=True,
    )


def report_exits(cluster: Cluster) -> None:
    """Goes on without a replica that ends, since killing one is a thing to try."""
    running = list(cluster.replicas)
    while running:
        time.sleep(0.5)
        for replica in [replica for replica in running if not replica.running]:
            print(f"A {replica.service} ended ({replica.wait()}); see {replica.log}", flush=True)
            running.remove(replica)


def parse_options() -> argparse.Namespace:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--files", type=Path, default=".", help="the file root (default: here)")
    shared.add_argument("--replicas", type=int, default=1, help="of each service (default: 1)")
    shared.add_argument("--flags", default="", help="for every service: --flags='--partitions 4'")
    parser = argparse.ArgumentParser(prog="tools/cluster", description=__doc__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("up", parents=[shared], help="keeps the cluster until Ctrl-C")
    run = verbs.add_parser("run", parents=[shared], help="keeps it until a command ends")
    run.add_argument("command", nargs="+", help="gets PENSTOCK_SERVER and PENSTOCK_TOKEN")
    options = parser.parse_args()
    if options.replicas < 1:
        parser.error("--replicas must be at least 1")
    if not options.files.is_dir():
        parser.error(f"{options.files} is not a folder")
    return options


def main() -> int:
    options = parse_options()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with local_cluster(options) as cluster:
            if options.verb == "run":
                return subprocess.call(options.command, env=os.environ | cluster.client_env)
            describe(cluster)
            report_exits(cluster)
            return 1
    except KeyboardInterrupt:
        return 0 if options.verb == "up" else 130
    except (OSError, RuntimeError) as error:
        sys.exit(f"tools/cluster: {error}")


sys.exit(main())
