"""Runs each case in cases/*.yaml. A case has a `name` and any of these keys:

connection  settings; `name`, `source` (in.csv) and `target` (out.csv) have defaults
input       the text of in.csv
files       other files, by name
env         environment variables
command     `check`, to do that instead of a run
output      the text of out.csv, or of several files by name; no other file may appear
failures    every failure in order; only the keys given are compared, and `reason` is a part
counters    the only section's counters that are not zero
sections    the same, for each of several sections
says        a text, or a list of texts, that standard error must have
exit        the exit code; the default is 3 if there are `failures`, else 0
"""

from pathlib import Path

import pytest
import yaml

SETUP = {"name", "connection", "input", "files", "env", "command"}
OUTCOME = {"output", "failures", "counters", "sections", "says", "exit"}
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted(Path(__file__).with_name("cases").glob("*.yaml"))
    for case in yaml.safe_load(path.read_bytes())
]


@pytest.mark.parametrize("case", CASES)
def test_case(penstock, case):
    assert set(case) <= SETUP | OUTCOME
    penstock.connect(case.get("connection", ""), case.get("input"))
    for name, text in case.get("files", {}).items():
        penstock.write(name, text)
    given = penstock.files()

    options = {"exit": case.get("exit", 3 if "failures" in case else 0), "env": case.get("env")}
    if "command" in case:
        outcome = penstock(case["command"], "connection.yaml", **options)
    else:
        outcome = penstock.run(**options)

    says = case.get("says", [])
    for text in [says] if isinstance(says, str) else says:
        assert text in outcome.stderr
    output = case.get("output", {})
    written = {name: penstock.read(name) for name in penstock.files() - given}
    assert written == ({"out.csv": output} if isinstance(output, str) else output)
    if "counters" in case:
        assert outcome.counters == case["counters"]
    if "sections" in case:
        assert outcome.sections == case["sections"]
    if "failures" in case:
        for found, wanted in zip(penstock.failures(), case["failures"], strict=True):
            assert wanted.get("reason", "") in found["reason"]
            assert found | wanted | {"reason": found["reason"]} == found
