"""Every example passes `check`, and writes to out/ what its expected/ folder holds."""

import shutil
from pathlib import Path

import pytest

EXAMPLES = sorted(path.parent for path in Path(__file__).parents[1].glob("examples/*/*.yaml"))


def contents(folder):
    return {path.name: path.read_bytes().decode() for path in folder.iterdir()}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(penstock, example):
    shutil.copytree(
        example,
        penstock.folder,
        ignore=shutil.ignore_patterns("out", ".penstock"),
        dirs_exist_ok=True,
    )
    assert "warning" not in penstock("check", "connection.yaml").stderr
    penstock.run(exit=3 if example.name == "rejects" else 0)
    assert contents(penstock.folder / "out") == contents(example / "expected")
