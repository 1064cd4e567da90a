"""Character encodings of sources and targets."""

import pytest

WESTERN = "town,price\nMünster,5 €\nBesançon,“7”\n"
ENCODED = [
    ("windows-1252", WESTERN),
    ("ISO-8859-2", "town,id\nŁódź,1\nPlzeň,2\n"),
    ("Shift_JIS", "town,id\n東京,1\nポ表,2\n"),  # Second bytes that are | and \ in ASCII.
    ("UTF-16", WESTERN + "𝄞,1\n"),
    ("UTF-16BE", WESTERN),
]


@pytest.mark.parametrize(("encoding", "text"), ENCODED)
def test_a_source_is_decoded_wherever_it_is_cut(penstock, encoding, text):
    penstock.connect(
        f"source: {{file: {{path: in.csv, encoding: {encoding}}}}}", text.encode(encoding)
    )
    penstock.run("--chunk-bytes", 3)
    assert penstock.read() == text


@pytest.mark.parametrize(("encoding", "text"), ENCODED)
def test_a_target_is_encoded_as_one_text(penstock, encoding, text):
    penstock.connect(f"target: {{file: {{path: out.csv, encoding: {encoding}}}}}", text)
    penstock.run("--chunk-bytes", 3)
    assert (penstock.folder / "out.csv").read_bytes().decode(encoding) == text


@pytest.mark.parametrize("bad", [b"\xfc", b"\xc0\xaf", b"\xed\xa0\x80", b"\xe2\x82"])
def test_invalid_utf8_fails_the_run_even_in_an_unused_column(penstock, bad):
    penstock.connect(
        "sections: [{name: s, fields: [{to: id, from: id}]}]", b'id,town\n1,"a\nb"\n2,M' + bad
    )
    stderr = penstock.run(exit=1).stderr
    assert "line 4" in stderr
    assert "encoding" in stderr
    assert "out.csv" not in penstock.files()


def test_undeclared_utf16_names_the_option(penstock):
    penstock.connect(input=WESTERN.encode("utf-16-le"))
    assert "encoding" in penstock.run(exit=1).stderr


def test_bytes_that_the_declared_encoding_lacks_fail_the_run(penstock):
    penstock.connect("source: {file: {path: in.csv, encoding: US-ASCII}}", b"a\nx\n\xfc\n")
    assert "line 3" in penstock.run(exit=1).stderr


def test_a_character_that_the_target_lacks_rejects_only_its_record(penstock):
    penstock.connect(
        "target: {file: {path: out.csv, encoding: windows-1252}}", "town\n東京\nKöln\n"
    )
    assert penstock.run(exit=3).counters == {"inserted": 1, "rejected": 1}
    assert (penstock.folder / "out.csv").read_bytes() == b"town\nK\xf6ln\n"
    assert [(f["row"], f["field"]) for f in penstock.failures()] == [(1, "town")]
