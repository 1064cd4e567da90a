"""Records at and beyond the stated size."""

import gzip

import pytest

MIB = 1 << 20


def connect(penstock, before, mebibytes, after):
    """The source is compressed, so that the test writes little to disk."""
    filling = gzip.compress(b"x" * MIB) * mebibytes
    penstock.write("in.csv.gz", gzip.compress(before) + filling + gzip.compress(after))
    penstock.connect("""
source: {file: {path: in.csv.gz}}
sections: [{name: s, fields: [{to: size, from: text, script: $src.val.length()}]}]
""")


def test_a_record_under_the_limit_is_read_whole(penstock):
    connect(penstock, b"id,text\n1,", 63, b"\n2,xy\n")
    penstock.run()
    assert penstock.read() == f"size\n{63 * MIB}\n2\n"


@pytest.mark.parametrize("start", [b"2,", b'2,"'], ids=["long cell", "unclosed quote"])
def test_a_record_over_the_limit_fails_the_run(penstock, start):
    connect(penstock, b"id,text\n1,x\n" + start, 65, b"\n")
    stderr = penstock.run(exit=1).stderr
    assert "line 3" in stderr
    assert "64 MiB" in stderr
    assert penstock.files() == {"connection.yaml", "in.csv.gz"}


def test_thousands_of_columns(penstock):
    text = "".join(",".join(f"{prefix}{n}" for n in range(5000)) + "\n" for prefix in "cv")
    penstock.connect(input=text)
    penstock.run()
    assert penstock.read() == text
