"""Checks that two output files hold the same records, however they are quoted or compressed."""

import csv
import filecmp
import json
import subprocess
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path


def unpacked(path: Path) -> Path:
    if path.suffix != ".zst":
        return path
    plain = path.with_suffix("")
    if not plain.exists():
        subprocess.run(["zstd", "--quiet", "--decompress", path, "-o", plain], check=True)
    return plain


def records(path: Path) -> Iterator[object]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            # The peers read an empty cell as null; as in CSV, only a value's text is compared.
            for line in file:
                record = json.loads(line, parse_int=str, parse_float=str)
                yield [(name, "" if value is None else value) for name, value in record.items()]
        else:
            yield from csv.reader(file)


def first_difference(left: Path, right: Path) -> str | None:
    left, right = unpacked(left), unpacked(right)
    if filecmp.cmp(left, right, shallow=False):
        return None
    for number, (one, other) in enumerate(zip_longest(records(left), records(right)), start=1):
        if one != other:
            return f"record {number}:\n  {left.name}: {one}\n  {right.name}: {other}"
    return None
