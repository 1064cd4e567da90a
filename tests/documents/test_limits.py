"""The limits in docs/documents.md, and that no entity is loaded."""

import gzip
import io
import json
import os
import zipfile

import pytest

from .samples import saved, workbook

MIB = 1 << 20
FIELD = "fields: [{name: a, path: a}]"


def refusal(penstock, name, content, more=""):
    penstock.write(name, content)
    penstock.connect(f"source: {{file: {{path: {name}}}, {more}}}")
    stderr = penstock.run(exit=1).stderr
    assert "out.csv" not in penstock.files()
    return stderr


def repeated(start, block, mebibytes, end):
    """In gzip, whose members can be repeated without being compressed again."""
    middle = gzip.compress(block * (MIB // len(block)))
    return gzip.compress(start) + middle * mebibytes + gzip.compress(end)


@pytest.fixture
def trap(penstock):
    """A pipe without a writer: whoever opens it never returns."""
    os.mkfifo(penstock.folder / "trap")
    return (penstock.folder / "trap").as_uri()


@pytest.mark.parametrize(
    "subset",
    [
        '<!ENTITY e SYSTEM "{}">',
        '<!ENTITY % p SYSTEM "{}"> %p;',
        '<!ENTITY e0 "ha">'
        + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
        + '<!ENTITY e "&e9;">',
    ],
    ids=["external", "parameter", "expanding"],
)
def test_entities_are_refused(penstock, trap, subset):
    content = f"<!DOCTYPE r [{subset.format(trap)}]><r><i><a>&e;</a></i></r>"
    assert "entit" in refusal(penstock, "in.xml", content).lower()


def test_a_dtd_and_an_include_are_not_fetched(penstock, trap):
    include = f'<include xmlns="http://www.w3.org/2001/XInclude" href="{trap}" parse="text"/>'
    penstock.write("in.xml", f'<!DOCTYPE r SYSTEM "{trap}"><r><i><a>1{include}</a></i></r>')
    penstock.connect(f"source: {{file: {{path: in.xml}}, {FIELD}}}")
    penstock.run()
    assert penstock.read() == "a\n1\n"


def test_an_entity_of_an_unread_dtd_is_not_dropped(penstock, trap):
    content = f'<!DOCTYPE r SYSTEM "{trap}"><r><i><a>M&uuml;ller</a></i></r>'
    assert "uuml" in refusal(penstock, "in.xml", content)


def with_sheet(blocks):
    content = io.BytesIO()
    sheet = "xl/worksheets/sheet1.xml"
    with (
        zipfile.ZipFile(io.BytesIO(saved(workbook([["a"]])))) as old,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in set(old.namelist()) - {sheet}:
            new.writestr(name, old.read(name))
        with new.open(sheet, "w") as part:
            for block in blocks:
                part.write(block)
    return content.getvalue()


def test_a_workbook_has_no_entities(penstock, trap):
    sheet = f'<!DOCTYPE w [<!ENTITY e SYSTEM "{trap}">]><worksheet>&e;</worksheet>'
    assert "DOCTYPE" in refusal(penstock, "in.xlsx", with_sheet([sheet.encode()]))


@pytest.mark.long
def test_a_workbook_that_unpacks_too_far(penstock):
    assert "256 MiB" in refusal(penstock, "in.xlsx", with_sheet([b" " * MIB] * 257))


def test_json_nests_256_deep(penstock):
    lines = ['{"a":' + "[" * depth + "]" * depth + "}" for depth in (255, 256, 100_000)]
    penstock.write("in.jsonl", "\n".join(lines))
    penstock.connect("source: {file: {path: in.jsonl}}")
    assert penstock.run(exit=3).counters == {"inserted": 1, "rejected": 2}
    assert all("256 deep" in failure["reason"] for failure in penstock.failures())


def test_xml_nests_256_deep(penstock):
    assert "256" in refusal(penstock, "in.xml", "<a>" * 300 + "</a>" * 300, FIELD)
    penstock.write("in.xml", "<a>" * 256 + "</a>" * 256)
    penstock.run()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.json", json.dumps([{f"k{n}": 1} for n in range(10_001)] + [{"a": 1}])),
        ("in.xml", "<r>" + "".join(f"<i><k{n}/></i>" for n in range(10_001)) + "</r>"),
    ],
    ids=["json", "xml"],
)
def test_too_many_fields_must_be_declared(penstock, name, content):
    assert "10000 different" in refusal(penstock, name, content)
    penstock.connect(f"source: {{file: {{path: {name}}}, {FIELD}}}")
    penstock.run()


@pytest.mark.parametrize(
    ("name", "start", "block", "end"),
    [
        ("in.json.gz", b'[{"a": "', b"x", b'"}]'),
        ("in.jsonl.gz", b'{"a": "', b"x", b'"}'),
        ("in.xml.gz", b"<r><i>", b"<b>" + b"x" * 4089 + b"</b>", b"</i></r>"),
    ],
    ids=["json", "jsonl", "xml"],
)
def test_a_record_over_64_mib(penstock, name, start, block, end):
    assert "64 MiB" in refusal(penstock, name, repeated(start, block, 65, end), FIELD)


def test_an_xml_text_over_10_mb(penstock):
    ends = {"start": b"<r><i><a>", "block": b"x", "end": b"</a></i></r>"}
    assert "10 MB" in refusal(penstock, "in.xml.gz", repeated(mebibytes=10, **ends), FIELD)
    penstock.write("in.xml.gz", repeated(mebibytes=9, **ends))
    penstock.run()
    assert (penstock.folder / "out.csv").stat().st_size == 9 * MIB + 3


def test_xml_over_64_mib_must_stream(penstock):
    row = b"<i><a>1</a><b>" + b"x" * 4074 + b"</b></i>"
    content = repeated(b"<r id='7'>", row, 65, b"</r>")
    stderr = refusal(penstock, "in.xml.gz", content, "fields: [{name: a, path: ../head}]")
    assert "the document is longer than 64 MiB" in stderr
    penstock.connect("source: {file: {path: in.xml.gz}, fields: [{name: a, path: ../@id}]}")
    assert penstock.run().counters == {"inserted": 65 * 256}


def test_a_group_over_64_mib(penstock):
    content = repeated(b"k,a\n", b"1," + b"x" * 4093 + b"\n", 65, b"")
    assert "64 MiB" in refusal(penstock, "in.csv.gz", content, "group: {by: [k], as: all}")


def test_unsorted_groups_beyond_the_cache(penstock):
    block = b"".join(b"%03d," % (n * 7 % 256) + b"x" * 4091 + b"\n" for n in range(256))
    penstock.write("in.csv.gz", repeated(b"k,a\n", block, 24, b""))
    fields = "[{to: k, from: k}, {to: rows, script: size($src.fields.all)}]"
    penstock.connect(
        "source: {file: {path: in.csv.gz}, group: {by: [k], as: all}}\n"
        f"sections: [{{name: s, fields: {fields}}}]"
    )
    penstock.run()
    assert penstock.read() == "k,rows\n" + "".join(f"{n * 7 % 256:03},24\n" for n in range(256))
