"""A server touches files only under its roots."""

import shutil

import pytest

from .samples import connection

PRIVATE = "n,m\nprivate,private\n"
REFUSED = {
    "absolute": "{folder}/outside/data.csv",
    "dots": "../outside/data.csv",
    "dots-after-a-missing-folder": "missing/../../outside/data.csv",
    "link-after-dots": "missing/../linked/data.csv",
    "same-prefix": "{folder}/root2/data.csv",
    "linked-file": "link.csv",
    "linked-folder": "linked/data.csv",
    "date-pattern": "%d{{'..'}}/outside/data.csv",
    "hidden-file": ".data.csv",
    "hidden-folder": ".hidden/data.csv",
    "state": "state/data.csv",
    "standard-stream": "-",
}


@pytest.fixture
def server(serve, penstock):
    root = penstock.folder / "root"
    for folder in ("outside", "root2", "root/.hidden", "root/state"):
        penstock.write(f"{folder}/data.csv", PRIVATE)
    penstock.write("root/.data.csv", PRIVATE)
    penstock.write("root/in.csv", "n\nprivate\n")
    penstock.write("second/in.csv", "n\n2\n")
    (root / "link.csv").symlink_to("../outside/data.csv")
    (root / "linked").symlink_to("../outside")
    flags = ("--files", "root", "--files", "second", "--state", "root/state")
    return serve(*flags, env={"PENSTOCK_ADMIN_TOKEN": "a-token-for-this-test"})


def assert_refused(http, settings, folder=""):
    """The connection or its run must fail."""
    body = {"connection": connection(**settings), "folder": folder}
    reply = http.send("POST", "/api/connections", body)
    if reply.status == 200:
        assert http.run()["state"] == "FAILED", settings
    else:
        assert reply.status in (400, 403), reply.text


def test_paths_start_at_the_first_root_and_may_lead_to_another(server, http, penstock):
    server.apply(f"source: {{file: {{path: {penstock.folder}/second/in.csv}}}}")
    assert http.run()["state"] == "FINISHED"
    assert penstock.read("root/out.csv") == "n\n2\n"


def uses_of(path):
    """Settings that read the file as a source, a lookup and a secret, and one that writes it."""
    file = {"path": path}
    lookup = {"to": "n", "from": "n", "lookup": {"file": file, "match": "n", "get": "m"}}
    script = {"to": "n", "script": "byte2hex(encodeMacSha256(secret('k'), ''))"}
    return [
        {"source": {"file": file}},
        {"sections": [{"name": "s", "fields": [lookup]}]},
        {"secrets": {"k": {"file": path}}, "sections": [{"name": "s", "fields": [script]}]},
        {"target": {"file": file}},
    ]


def test_a_link_within_the_root_is_allowed_in_every_setting(http, penstock):
    penstock.write("root/sub/data.csv", PRIVATE)
    (penstock.folder / "root/inner").symlink_to("sub")
    for settings in uses_of("inner/data.csv"):
        http.post("/api/preview", {"connection": connection(**settings)})
        http.post("/api/connections", {"connection": connection(**settings)})
        assert http.run()["state"] == "FINISHED"


@pytest.mark.parametrize("path", REFUSED.values(), ids=REFUSED)
def test_a_path_is_refused_in_every_setting(http, penstock, path):
    for settings in uses_of(path.format(folder=penstock.folder)):
        assert_refused(http, settings)
        preview = http.send("POST", "/api/preview", {"connection": connection(**settings)})
        assert preview.status != 200 or "target" in settings
    assert {path.read_text() for path in penstock.folder.rglob("*data.csv")} == {PRIVATE}
    assert not (penstock.folder / "root/out.csv").exists()


def test_the_refusal_names_the_flag(server):
    outcome = server.apply("source: {file: {path: ../outside/data.csv}}", exit=None)
    assert "--files" in (outcome.stderr if outcome.exit else server.http.run()["error"])


@pytest.mark.parametrize("pattern", ["../out*/data.csv", "linked/*.csv", "l*.csv", "st*/*.csv"])
def test_a_pattern_cannot_match_a_refused_file(http, pattern):
    assert_refused(http, {"source": {"file": {"path": pattern}}})


@pytest.mark.parametrize("folder", ["../outside", "linked", ".hidden", "state"])
def test_the_folder_of_a_connection_is_under_the_root(http, folder):
    assert_refused(http, {"source": {"file": {"path": "data.csv"}}}, folder)


def test_a_nul_does_not_cut_a_path_short(http, penstock):
    before = set(penstock.folder.glob("*/*"))
    ends = {"source": {"file": {"path": "../in.csv"}}, "target": {"file": {"path": "../out.csv"}}}
    assert_refused(http, ends, folder=".new\0")
    for path in ("{section}.csv", "../outside/{section}/../../root/out.csv"):
        assert_refused(http, {"target": {"file": {"path": path}}, "sections": [{"name": "new\0"}]})
    assert set(penstock.folder.glob("*/*")) == before


def test_nothing_is_created_outside(http, penstock):
    (penstock.folder / "root/dangling.csv").symlink_to("../outside/new.csv")
    assert_refused(http, {"target": {"file": {"path": "dangling.csv"}}})
    assert_refused(http, {"target": {"file": {"path": "linked/new/out.csv"}}})
    section = {"name": "../outside/new"}
    assert_refused(http, {"target": {"file": {"path": "{section}.csv"}}, "sections": [section]})
    system = {"name": "db", "sqlite": {"path": "../outside/new.sqlite"}}
    http.send("POST", "/api/systems", {"system": system})
    assert_refused(http, {"target": {"system": "db", "create_tables": True}})
    assert [path.name for path in (penstock.folder / "outside").iterdir()] == ["data.csv"]


@pytest.mark.parametrize("statement", ["vacuum into '%s'", "attach '%s' as other"])
def test_a_query_cannot_make_sqlite_open_another_file(http, penstock, statement):
    penstock.write("root/db.sqlite", "")
    http.post("/api/systems", {"system": {"name": "db", "sqlite": {"path": "db.sqlite"}}})
    outside = penstock.folder / "outside/new.sqlite"
    assert_refused(http, {"source": {"system": "db", "sql": {"query": statement % outside}}})
    assert not outside.exists()


def test_a_link_made_after_apply_is_refused(server, http, penstock):
    penstock.write("root/later/data.csv", "n\n1\n")
    server.apply("source: {file: {path: later/data.csv}}")
    assert http.run()["state"] == "FINISHED"
    shutil.rmtree(penstock.folder / "root/later")
    (penstock.folder / "root/later").symlink_to("../outside")
    assert http.run()["state"] == "FAILED"


def test_the_name_of_a_payload_is_not_a_path(server, http, penstock):
    server.apply()
    http.send("POST", "/api/projects/start/test", "n\n1\n", payload_name="../outside/data.csv")
    http.run("n\n1\n")
    assert penstock.read("outside/data.csv") == PRIVATE


def test_the_key_file_is_refused(serve, penstock):
    penstock.write("keys.csv", "A" * 43 + "=\n")
    http = serve("--secret-key-file", "keys.csv").http
    assert_refused(http, {"source": {"file": {"path": "keys.csv"}}})
    assert_refused(http, {"source": {"file": {"path": ".penstock/admin-token"}}})


@pytest.mark.parametrize("given", ["setup/db.yaml", "setup"], ids=["file", "folder"])
def test_the_files_given_to_serve_are_refused(serve, penstock, given):
    text = "kind: System\nname: db\nsqlite: {path: db.sqlite}\n"
    penstock.write("setup/db.yaml", text)
    penstock.write("setup/other.txt", text)
    penstock.write("in.csv", "n\n1\n")
    http = serve(given).http
    for path, is_allowed in [("setup/other.txt", True), ("setup/db.yaml", False)]:
        file = {"file": {"path": path, "format": "TSV"}}
        preview = http.send("POST", "/api/preview", {"connection": connection(source=file)})
        assert (preview.status == 200) == is_allowed, preview.text
    assert_refused(http, {"source": file})
    assert_refused(http, {"target": file})
    assert penstock.read("setup/db.yaml") == text
