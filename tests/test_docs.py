"""The manual agrees with the product."""

import re
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

reference = SimpleNamespace(**runpy.run_path(str(ROOT / "tools/reference.py")))


def blocks(page, language):
    return [text for tag, text in FENCED.findall(page.read_text()) if tag == language]


def connections(page):
    """The snippets that are whole connections, which are those with a `name` at the margin."""
    return [text for text in blocks(page, "yaml") if re.search("^name:", text, re.MULTILINE)]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall("^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_setting_has_a_comment():
    assert reference.uncommented(reference.parse(reference.PROTO.read_text())) == []


def test_a_missing_comment_is_found():
    proto = "// A.\nmessage A {\n  // B.\n  string b = 1;\n  map<string, A> c = 2;\n}\n"
    assert reference.uncommented(reference.parse(proto)) == ["A.c"]


def test_the_reference_is_up_to_date():
    fresh = reference.render(reference.parse(reference.PROTO.read_text()))
    assert reference.REFERENCE.read_text() == fresh, "run tools/reference.py"


def test_the_table_of_methods_is_up_to_date():
    page = reference.API.read_text()
    fresh = reference.render_api(page, reference.API_PROTO.read_text())
    assert page == fresh, "run tools/reference.py"


def test_a_method_without_a_comment_is_found():
    proto = reference.API_PROTO.read_text().replace("  // Lists tokens.\n", "")
    with pytest.raises(ValueError, match="lacks its comment"):
        reference.render_api("", proto)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub("`[^`\n]*`", "", prose(page))):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize(
    "snippet",
    [
        pytest.param(snippet, id=f"{page.name}-{number}")
        for page in PAGES
        for number, snippet in enumerate(connections(page), start=1)
    ],
)
def test_a_connection_in_the_manual_passes_check(penstock, snippet):
    penstock.write("connection.yaml", snippet)
    # A socket in an empty folder, so that `check` reaches no real server.
    nowhere = f"postgresql:///none?host={penstock.folder}"
    env = dict.fromkeys(re.findall(r"\{env: (\w+)\}", snippet), nowhere)
    penstock("check", "connection.yaml", env=env)


def test_the_readme_shows_what_its_connection_prints(penstock):
    readme = ROOT / "README.md"
    shutil.copytree(ROOT / "examples/contacts", penstock.folder / "examples/contacts")
    penstock.write("contacts.yaml", connections(readme)[0])
    assert penstock("run", "contacts.yaml").stdout.decode() == blocks(readme, "csv")[0]
