"""fuzz_seeds.py CORPUS CASES...: turns script cases into inputs for the script fuzzer.

An input is a script, optionally followed by a NUL byte and $src.val.
"""

import hashlib
import json
import sys
from pathlib import Path


def seed_of(line: bytes) -> bytes:
    case = json.loads(line)
    text: str = case["script"]
    if case.get("val") is not None:
        text += "\0" + case["val"]
    return text.encode(errors="surrogatepass")


def main(corpus: Path, *case_files: Path) -> None:
    for case_file in case_files:
        for line in filter(bytes.strip, case_file.read_bytes().splitlines()):
            seed = seed_of(line)
            # libFuzzer names its own finds this way, so no input is stored twice.
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
