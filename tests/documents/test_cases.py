"""Runs each case in cases/*.yaml. ../test_cases.py describes the keys."""

from pathlib import Path

import pytest
import yaml

import test_cases

CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.yaml"))
    for case in yaml.safe_load(path.read_bytes())
]


@pytest.mark.parametrize("case", CASES)
def test_case(penstock, case):
    test_cases.test_case(penstock, case)
