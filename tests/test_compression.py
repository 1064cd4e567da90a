"""gzip and zstd, against Python's gzip module and the zstd program."""

import gzip
import json
import subprocess

import pytest

TEXT = b"id,square\n" + b"".join(b"%d,%d\n" % (n, n * n) for n in range(2000))

pytestmark = pytest.mark.parametrize("extension", ["gz", "zst"])


def zstd(data, *options):
    return subprocess.check_output(["zstd", "-c", *options], input=data)


def pack(extension, data):
    return gzip.compress(data) if extension == "gz" else zstd(data)


def unpack(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else zstd(b"", "-d", path)


def test_every_member_of_a_source_is_read(penstock, extension):
    members = [TEXT[:5], b"", TEXT[5:1001], TEXT[1001:]]
    penstock.write(f"in.csv.{extension}", b"".join(pack(extension, part) for part in members))
    penstock.connect(f"source: {{file: {{path: in.csv.{extension}}}}}")
    penstock.run("--chunk-bytes", 1000)
    assert penstock.read() == TEXT.decode()


def test_other_programs_read_a_target(penstock, extension):
    penstock.connect(f"target: {{file: {{path: out.csv.{extension}}}}}", TEXT)
    penstock.run("--chunk-bytes", 1000)
    assert unpack(penstock.folder / f"out.csv.{extension}") == TEXT


@pytest.mark.parametrize("rows", [0, 3])
def test_the_format_follows_the_inner_extension(penstock, extension, rows):
    penstock.connect(f"target: {{file: {{path: out.json.{extension}}}}}", "n\n" + "1\n" * rows)
    penstock.run("--chunk-bytes", 1)
    assert json.loads(unpack(penstock.folder / f"out.json.{extension}")) == [{"n": "1"}] * rows


DAMAGE = {
    "half is missing": lambda data: data[: len(data) // 2],
    "the last byte is missing": lambda data: data[:-1],
    "a second member is cut short": lambda data: data + data[:20],
    "a byte is changed": lambda data: data[:-6] + bytes([data[-6] ^ 1]) + data[-5:],
    "it is not compressed": lambda _: TEXT,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_source_fails_the_run(penstock, extension, damage):
    penstock.write(f"in.csv.{extension}", DAMAGE[damage](pack(extension, TEXT)))
    penstock.connect(f"source: {{file: {{path: in.csv.{extension}}}}}")
    assert f"in.csv.{extension}" in penstock.run(exit=1).stderr
    assert penstock.files() == {"connection.yaml", f"in.csv.{extension}"}
