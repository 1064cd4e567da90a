"""Real and random files give what Python's csv module gives, however the work is divided."""

import csv
import io
import json
import random
from pathlib import Path

import pytest

OUI = Path("/usr/share/ieee-data/oui.csv")  # From Debian's ieee-data.


def parse(text, **dialect):
    return list(csv.reader(io.StringIO(text, newline=""), **dialect))


def test_the_ieee_registry(penstock):
    penstock.connect("""
sections:
  - name: vendors
    when: $src.fields.get('Organization Name') != 'Private'
    fields:
      - to: prefix
        from: Assignment
        script: $src.val.toLowerCase().replaceAll('(..)(?!$)', '$1:')
      - {to: vendor, from: Organization Name}
      - {to: address, from: Organization Address}
""")
    rows = parse(OUI.read_bytes().decode())[1:]
    wanted = [
        [bytes.fromhex(prefix).hex(":"), vendor, address]
        for _, prefix, vendor, address in rows
        if vendor != "Private"
    ]
    assert any("\n" in address for _, _, address in wanted)
    outcome = penstock.run("--input", OUI)
    assert outcome.counters == {"inserted": len(wanted), "skipped": len(rows) - len(wanted)}
    assert parse(penstock.read())[1:] == wanted


PIECES = [*'ab ,;\t|"\\\n\ré東𝄞\x01', "\r\n", '""', "007", "x" * 70]
MAPPING = """
sections:
  - name: s
    when: not $src.fields.get('id').endsWith('3')
    fields:
      - to: id
        from: id
        script: |
          if ($src.val.endsWith('5')) $ctx.info($src.fields.get('a'))
          if ($src.val.endsWith('6')) fireEvent('six', {'index': $ctx.rowIndex})
          if ($src.val.endsWith('7')) $ctx.error('seven')
          $src.val
      - {to: b, from: b}
      - {to: a, from: a}
"""


def random_file(rng, delimiter):
    """Mixes line ends, styles of quoting, blank lines, inch marks and rows of the wrong width."""

    def cell():
        text = "".join(rng.choices(PIECES, k=rng.randrange(5)))
        if text.startswith('"') or set(text) & {delimiter, "\r", "\n"} or rng.random() < 0.2:
            return '"' + text.replace('"', '""') + '"'
        return text

    lines = [delimiter.join(["id", "a", "b"])]
    for number in range(1, 150):
        cells = [str(number), cell(), cell()]
        lines.append(delimiter.join(rng.choices([cells, cells[:2], [*cells, "x"]], [20, 1, 1])[0]))
    text = "".join(line + rng.choice(["\n", "\r\n", "\r", "\n\n"]) for line in lines)
    return text if rng.random() < 0.5 else text.rstrip("\r\n")


def expected_of(text, delimiter):
    """The output rows, the failures as (row, line), the log and the counters under MAPPING."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    next(reader)
    output, failures, log, skipped, next_line = [], [], [], 0, 2
    for cells in reader:
        line, next_line = next_line, reader.line_num + 1
        if not cells:
            continue
        row = int(cells[0])
        if len(cells) != 3 or row % 10 == 7:
            failures.append((row, line))
        elif row % 10 == 3:
            skipped += 1
        else:
            output.append([cells[0], cells[2], cells[1]])
            if row % 10 == 5:
                log.append((row, "INFO", cells[1], {}))
            if row % 10 == 6:
                log.append((row, "EVENT", "six", {"index": str(row - 1)}))
    counters = {"inserted": len(output), "skipped": skipped, "rejected": len(failures)}
    return output, failures, log, counters


READERS = {
    "out.csv": lambda text: parse(text)[1:],
    "out.json": lambda text: [list(row.values()) for row in json.loads(text)],
    "out.jsonl": lambda text: [list(json.loads(row).values()) for row in text.splitlines()],
}


@pytest.mark.parametrize("seed", range(12))
def test_nothing_depends_on_chunk_size_or_threads(penstock, seed):
    rng = random.Random(seed)
    delimiter = ",;\t|"[seed % 4]
    target = list(READERS)[seed % 3]
    text = random_file(rng, delimiter)
    output, failures, log, counters = expected_of(text, delimiter)
    penstock.connect(f"{MAPPING}target: {{file: {{path: {target}}}}}", text)

    results = set()
    for chunk_bytes, threads in [(1 << 20, 1), (1, 2), (rng.randint(2, 99), 5), (512, 3)]:
        outcome = penstock.run("--chunk-bytes", chunk_bytes, "--threads", threads, exit=3)
        found = penstock.failures("last")
        assert outcome.counters == counters
        assert READERS[target](penstock.read(target)) == output
        assert [(failure["row"], failure["line"]) for failure in found] == failures
        assert penstock.script_log() == log
        results.add((penstock.read(target), str([failure | {"run": ""} for failure in found])))
    assert len(results) == 1


def test_abort_stops_at_the_same_record_however_the_work_is_divided(penstock):
    penstock.connect(
        MAPPING + "on_error: abort", "id,a,b\n" + "1,x,y\n" * 200 + "7,x,y\n5,x,y\n" * 100
    )
    for chunk_bytes, threads in [(1 << 20, 1), (1, 4), (100, 3)]:
        outcome = penstock.run("--chunk-bytes", chunk_bytes, "--threads", threads, exit=1)
        assert outcome.counters == {"skipped": 200, "rejected": 1}
        assert [failure["row"] for failure in penstock.failures("last")] == [201]
        assert penstock.script_log() == []
