"""Seeded documents must give what json and lxml make of them."""

import gzip
import json
import random

import pytest
from lxml import etree

from . import samples
from .samples import FORMATS, connect, orders, records

SPACES = {"a": "urn:a", "b": "urn:b"}


@pytest.mark.parametrize("format", FORMATS)
def test_chunks_and_threads_change_nothing(penstock, format):
    given = orders(300)
    connect(penstock, format, given)
    for threads, size in [(1, 1 << 20), (1, 1), (4, 97), (3, 5000)]:
        penstock.run("--threads", threads, "--chunk-bytes", size)
        assert records(penstock) == given


def test_json_reads_what_we_write(penstock):
    given = orders(200)
    connect(penstock, "xml", given, target="out.json")
    penstock.run("--chunk-bytes", 200)
    assert json.loads(penstock.read("out.json")) == given


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_lxml_reads_what_we_write(penstock, encoding):
    given = orders(200)
    given[0]["note"] = given[0]["lines"][0]["sku"] = "a\r\nb"
    sections = samples.COPY.replace("to: sku", "to: '@sku'")
    connect(penstock, "json", given, sections, f"out.xml, encoding: {encoding}")
    penstock.run("--chunk-bytes", 200)

    def order(row):
        lines = [{"sku": e.get("sku"), "qty": int(e.findtext("qty"))} for e in row.iter("lines")]
        return {"id": row.findtext("id"), "note": row.findtext("note"), "lines": lines}

    assert [order(row) for row in etree.parse(penstock.folder / "out.xml").getroot()] == given


def random_value(chance, depth=0):
    kind = chance.randrange(7 if depth < 3 else 5)
    if kind == 5:
        return [random_value(chance, depth + 1) for _ in range(chance.randrange(3))]
    if kind == 6:
        return {key: random_value(chance, depth + 1) for key in chance.sample("xyz", 2)}
    big = chance.randrange(-(10**30), 10**30)
    return [None, chance.random() < 0.5, big, chance.random() * 1e-7, samples.text(chance)][kind]


@pytest.mark.parametrize("style", [{}, {"indent": "\t"}, {"ensure_ascii": False}], ids=str)
def test_json_values_pass_unchanged(penstock, style):
    chance = random.Random(2)
    given = [{key: random_value(chance) for key in chance.sample("abc", 3)} for _ in range(400)]
    penstock.write("in.json", json.dumps(given, **style))
    penstock.connect("source: {file: {path: in.json}}\ntarget: {file: {path: out.jsonl}}")
    penstock.run("--chunk-bytes", 300)
    assert records(penstock) == given


def random_tree(seed):
    """Few names, so that they recur at every depth and in each namespace."""
    chance = random.Random(seed)
    root = etree.Element("root", nsmap={"b": "urn:a", "z": "urn:b"}, id="0")
    elements = [root]
    for number in range(1, 500):
        name = chance.choice(["", "", "{urn:a}", "{urn:b}"]) + chance.choice(["g", "i", "v"])
        parent = chance.choice(elements[: chance.choice([1, 20, number])])
        elements.append(etree.SubElement(parent, name, id=str(number)))
        elements[-1].text = samples.text(chance)
    return root


def value_of(found):
    if not isinstance(found, list):
        return found
    texts = [node if isinstance(node, str) else node.xpath("string()") for node in found]
    return texts if len(texts) > 1 else next(iter(texts), None)


INSIDE = ["@id", ".", "v", "a:v/@id", "../@id", "../../@id", "*[2]", ".//b:v", "string(count(*))"]
OUTSIDE = ["../v", "ancestor::g/@id", "following-sibling::*[1]/@id", "/root/g[1]/@id", "name(..)"]


@pytest.mark.parametrize("rows", ["/*/*", "/root/g/i", "//i", "//a:i", "//g/b:*", "//g//i"])
def test_streaming_and_whole_documents_agree_with_lxml(penstock, rows):
    root = random_tree(3)
    penstock.write("in.xml", etree.tostring(root))
    elements = root.xpath(rows, namespaces=SPACES)
    assert elements
    # Brackets, or a field outside the row, make it load the whole document.
    for path, paths in [(rows, INSIDE), (f"({rows})", INSIDE), *((rows, [p]) for p in OUTSIDE)]:
        fields = {f"f{n}": each for n, each in enumerate(paths)}
        source = {
            "file": {"path": "in.xml", "xml": {"rows": path, "namespaces": SPACES}},
            "fields": [{"name": name, "path": each} for name, each in fields.items()],
        }
        penstock.connect(f"source: {json.dumps(source)}\ntarget: {{file: {{path: out.jsonl}}}}")
        penstock.run()
        assert records(penstock) == [
            {name: value_of(row.xpath(each, namespaces=SPACES)) for name, each in fields.items()}
            for row in elements
        ], (path, paths)


@pytest.mark.parametrize("format", ["jsonl", "xml"])
@pytest.mark.parametrize(
    "sections", ["", "sections: [{name: s, fields: [{to: a, from: a}, {to: late, from: late}]}]"]
)
def test_a_field_that_only_the_last_record_has(penstock, format, sections):
    count = 40_000
    content = {
        "jsonl": '{"a": "1"}\n' * count + '{"a": "1", "late": "2"}',
        "xml": "<r>" + '<i a="1"/>' * count + '<i a="1" late="2"/></r>',
    }
    penstock.write(f"in.{format}.gz", gzip.compress(content[format].encode()))
    penstock.connect(f"source: {{file: {{path: in.{format}.gz}}}}\n{sections}")
    penstock.run()
    assert penstock.read() == "a,late\n" + "1,\n" * count + "1,2\n"


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1", "windows-1252"])
def test_xml_declares_its_encoding(penstock, encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><r><i a="Müller"/></r>'
    penstock.write("in.xml", text.encode(encoding))
    for setting in ["", f", encoding: {encoding}"]:
        penstock.connect(f"source: {{file: {{path: in.xml{setting}}}}}")
        penstock.run()
        assert penstock.read() == "a\nMüller\n"


def test_json_as_powershell_writes_it(penstock):
    penstock.write("in.json", '[\r\n{"a":  "Müller"}\r\n]\r\n'.encode("utf-16"))
    penstock.connect("source: {file: {path: in.json}}")
    assert "`encoding`" in penstock.run(exit=1).stderr
    penstock.connect("source: {file: {path: in.json, encoding: UTF-16}}")
    penstock.run()
    assert penstock.read() == "a\nMüller\n"
