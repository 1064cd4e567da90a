"""The same seeded orders in every format, written by other people's libraries."""

import csv
import io
import json
import random

import openpyxl
from lxml import etree

PIECES = [*"ab ,;\"'\\/<>&{}[]:\t\né€😀", "]]>", "&amp;", "\\u0041", "null", "007"]
FORMATS = ["json", "jsonl", "xml", "csv", "xlsx"]
SOURCES = {
    "json": "{file: {path: in.json, json: {rows: data}}, entities: [{name: lines}]}",
    "jsonl": "{file: {path: in.jsonl}, entities: [{name: lines}]}",
    "xml": "{file: {path: in.xml}, entities: [{name: lines, path: line}]}",
    "csv": "{file: {path: in.csv}, group: {by: [id], as: lines}}",
    "xlsx": "{file: {path: in.xlsx}, group: {by: [id], as: lines}}",
}
COPY = """
sections:
  - name: s
    fields:
      - {to: id, from: id}
      - {to: note, from: note}
      - to: lines
        each: lines
        fields: [{to: sku, from: sku}, {to: qty, from: qty, type: integer}]
"""


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(8)))


def orders(count, seed=1):
    chance = random.Random(seed)

    def lines():
        return [{"sku": text(chance), "qty": n} for n in range(chance.randrange(1, 4))]

    return [{"id": f"o{n}", "note": text(chance), "lines": lines()} for n in range(count)]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def as_xml(orders):
    root = etree.Element("orders")
    for order in orders:
        element = etree.SubElement(root, "order", id=order["id"])
        etree.SubElement(element, "note").text = order["note"]
        for line in order["lines"]:
            child = etree.SubElement(element, "line", sku=line["sku"])
            etree.SubElement(child, "qty").text = str(line["qty"])
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def flat_rows(orders):
    """Every first line comes before any second, so a group's rows lie far apart."""
    rows = [
        (place, [order["id"], order["note"], line["sku"], line["qty"]])
        for order in orders
        for place, line in enumerate(order["lines"])
    ]
    return [["id", "note", "sku", "qty"], *(row for _, row in sorted(rows, key=lambda r: r[0]))]


def as_csv(rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return content.getvalue().encode()


def document(format, orders):
    return {
        "json": lambda: json.dumps({"data": orders, "next": None}, indent=1).encode(),
        "jsonl": lambda: "\n".join(json.dumps(o, ensure_ascii=False) for o in orders).encode(),
        "xml": lambda: as_xml(orders),
        "csv": lambda: as_csv(flat_rows(orders)),
        "xlsx": lambda: saved(workbook(flat_rows(orders))),
    }[format]()


def connect(penstock, format, orders, sections=COPY, target="out.jsonl"):
    penstock.connect(f"source: {SOURCES[format]}\ntarget: {{file: {{path: {target}}}}}{sections}")
    penstock.write(f"in.{format}", document(format, orders))


def records(penstock, name="out.jsonl"):
    return [json.loads(line) for line in penstock.read(name).split("\n")[:-1]]
