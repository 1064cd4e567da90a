"""The ports' contract suites on Redis and Kafka. PENSTOCK_CONTRACTS may name their program."""

import json
import os
import subprocess
from pathlib import Path

from conftest import ROOT

CONTRACTS = Path(os.environ.get("PENSTOCK_CONTRACTS", ROOT / "build/tests/bin/contracts")).resolve()


def test_redis_and_kafka_keep_the_contracts(kafka, redis, tmp_path):
    report = tmp_path / "report.json"
    done = subprocess.run(
        [CONTRACTS, "--gtest_filter=Cluster*", f"--gtest_output=json:{report}"],
        cwd=tmp_path,
        env=os.environ | {"PENSTOCK_TEST_REDIS": redis.url, "PENSTOCK_TEST_KAFKA": kafka.brokers},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr

    # GoogleTest also succeeds if the filter matches nothing, or if tests skip themselves.
    suites = json.loads(report.read_text())["testsuites"]
    assert {test["result"] for suite in suites for test in suite["testsuite"]} == {"COMPLETED"}
    for port in ("Store", "Bus"):
        assert any(port in suite["name"] for suite in suites), f"no suite ran for the {port}"
