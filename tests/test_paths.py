"""Where files are found: standard streams, --input, relative paths and dates."""

import os
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

PIPELINE = "source: {file: {path: '-'}}\ntarget: {file: {path: '-'}}"


def test_standard_input_goes_to_standard_output(penstock):
    penstock.connect(PIPELINE)
    assert penstock("run", "connection.yaml", stdin=b"a;b\n1;2\n").stdout == b"a,b\n1,2\n"
    assert penstock.files() == {"connection.yaml"}


def test_a_failed_run_prints_no_rows(penstock):
    penstock.connect(PIPELINE)
    outcome = penstock("run", "connection.yaml", "--chunk-bytes", 1, stdin=b'a\n1\n"2\n', exit=1)
    assert outcome.stdout == b""


def test_json_cannot_share_standard_output_with_the_target(penstock):
    penstock.connect(PIPELINE)
    assert "--json" in penstock.run(exit=2).stderr


def test_a_closed_pipe_is_an_error(penstock):
    penstock.connect(PIPELINE)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        outcome = penstock("run", "connection.yaml", stdin=b"a\n1\n", stdout=pipe, exit=1)
    assert "standard output" in outcome.stderr


@pytest.mark.parametrize("stream", ["-", "/dev/stdin"])
def test_input_may_be_a_stream(penstock, stream):
    penstock.connect()
    penstock.run("--input", stream, stdin=b"a\n1\n")
    assert penstock.read() == "a\n1\n"


def test_paths_start_at_the_connection_but_input_at_the_working_folder(penstock):
    penstock.connect()
    penstock.write("job [1]/job.yaml", penstock.read("connection.yaml").replace("in.csv", "i*.csv"))
    penstock.write("job [1]/in.csv", "a\nbeside\n")
    penstock.write("in.csv", "a\nhere\n")
    penstock.run(file="job [1]/job.yaml")
    assert penstock.read("job [1]/out.csv") == "a\nbeside\n"
    penstock.run("--input", "in.csv", file="job [1]/job.yaml")
    assert penstock.read("job [1]/out.csv") == "a\nhere\n"


def test_a_pattern_does_not_match_the_last_output(penstock):
    penstock.connect("source: {file: {path: '*.csv'}}", "a\n1\n")
    penstock.run()
    penstock.run()
    assert penstock.read() == "a\n1\n"


@pytest.mark.parametrize("zone", [None, "Pacific/Kiritimati"])
def test_a_date_in_a_path_is_the_start_of_the_run_in_its_zone(penstock, zone):
    penstock.connect(
        (f"zone: {zone}\n" if zone else "")
        + "source: {file: {path: 'in-%d{G}.csv'}}\n"
        + """target: {file: {path: "%d{yyyy}/%d{dd-MMM'T'HH.mm.ss Z}.csv"}}"""
    )
    penstock.write("in-AD.csv", "a\n1\n")
    before = datetime.now(ZoneInfo(zone or "UTC")).replace(microsecond=0)
    penstock.run(env={"TZ": "America/Lima"})
    (name,) = penstock.files() - {"connection.yaml", "in-AD.csv"}
    shown = datetime.strptime(name, "%Y/%d-%bT%H.%M.%S %z.csv")
    assert before <= shown <= datetime.now(before.tzinfo)
    assert shown.utcoffset() == before.utcoffset()
