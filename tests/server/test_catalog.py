"""Systems and connections: revisions, validation, discovery, previews and paging."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from .samples import NUMBERS, SQLITE, connection, sql

INTEGER = [{"name": "s", "fields": [{"to": "n", "from": "n", "type": "INTEGER"}]}]


def put(http, description, status=200, **more):
    body = {"connection": connection(description=description)} | more
    return http.post("/api/connections", body, status=status)


def system(name="db", path="db.sqlite"):
    return {"system": {"name": name, "sqlite": {"path": path}}}


def test_each_change_is_a_revision(http, penstock):
    assert [put(http, text)["revision"] for text in "aabc"] == ["1", "1", "2", "3"]
    assert http.get("/api/connections/test")["connection"]["description"] == "c"
    first = http.get("/api/connections/test", revision=1)
    assert first["connection"]["description"] == "a"
    assert first["changed"]
    assert first["changed_by"]
    http.get("/api/connections/test", revision=4, status=404)

    history = penstock.json_lines("connections", "history", "test", "--json")
    assert [each["revision"] for each in history] == ["3", "2", "1"]
    assert b"description: b" in penstock("connections", "show", "test", "--revision", 2).stdout
    assert b"test" in penstock("connections", "list").stdout


def test_a_stale_revision_is_refused(server, http):
    put(http, "a", expected_revision=0)
    assert put(http, "b", expected_revision=0, status=409)["code"] == "ABORTED"
    put(http, "b", expected_revision=1)
    put(http, "c", expected_revision=1, status=409)
    assert server.grpc.code("PutConnection", connection=connection(), expected_revision=1) == (
        "ABORTED"
    )
    # The retry of a put whose reply was lost.
    assert put(http, "b", expected_revision=1)["revision"] == "2"


def test_one_of_several_rival_edits_wins(http):
    put(http, "first")

    def edit(number):
        body = {"connection": connection(description=str(number)), "expected_revision": 1}
        return http.send("POST", "/api/connections", body).status

    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(edit, range(8)))
    assert sorted(statuses) == [200] + [409] * 7
    stored = http.get("/api/connections/test")
    assert stored["connection"]["description"] == str(statuses.index(200))


def test_unconditional_edits_each_get_a_revision(http):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda number: put(http, str(number)), range(16)))
    assert sorted(int(reply["revision"]) for reply in replies) == list(range(1, 17))


def test_systems_have_revisions_too(http):
    assert http.post("/api/systems", system() | {"expected_revision": 0})["revision"] == "1"
    assert http.post("/api/systems", system() | {"expected_revision": 0})["revision"] == "1"
    http.post("/api/systems", system(path="b.sqlite") | {"expected_revision": 0}, status=409)
    http.post("/api/systems", system(path="b.sqlite") | {"expected_revision": 1})
    assert http.get("/api/systems/db")["system"]["sqlite"] == {"path": "b.sqlite"}


def test_a_system_in_use_cannot_be_deleted(server, penstock):
    server.apply(SQLITE + "target: {system: db, create_tables: true}")
    assert "test" in penstock("systems", "delete", "db", exit=None).stderr
    assert b"db" in penstock("systems", "list").stdout
    penstock("connections", "delete", "test")
    penstock("systems", "delete", "db")
    server.http.get("/api/systems/db", status=404)


def test_a_deleted_connection_keeps_its_history(server, http, penstock):
    server.apply(NUMBERS, "n\none\n")
    run = http.run()
    http.delete("/api/connections/test")
    http.get("/api/connections/test", status=404)
    http.delete("/api/connections/test", status=404)
    http.post("/api/projects/start/test", status=404)
    assert http.get("/api/connections")["connections"] == []
    assert http.get("/api/connections/test", revision=1)["connection"]["name"] == "test"
    assert [failure["run"] for failure in penstock.failures()] == [run["id"]]
    assert int(put(http, "again", expected_revision=0)["revision"]) > 1


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"name": ""}, "name"),
        ({"target": {"system": "absent"}}, "absent"),
        ({"sections": [{"name": "s", "when": "1 +"}]}, "when"),
        ({"concurrency": 257}, "concurrency"),
        ({"concurrency": -1}, "concurrency"),
        ({"sorce": {}}, "sorce"),
    ],
)
@pytest.mark.parametrize("path", ["/api/connections", "/api/validate", "/api/preview"])
def test_an_invalid_connection_is_refused(http, path, settings, said):
    refusal = http.post(path, {"connection": connection() | settings}, status=400)
    assert refusal["code"] == "INVALID_ARGUMENT"
    assert said in refusal["error"]
    assert http.get("/api/connections")["connections"] == []


def test_a_name_may_need_escaping_in_a_path(http, penstock):
    penstock.write("in.csv", "n\n1\n")
    http.post("/api/connections", {"connection": connection("Größe 1")})
    assert http.run(connection="Gr%C3%B6%C3%9Fe%201")["connection"] == "Größe 1"


def test_names_that_start_alike_are_kept_apart(http, penstock):
    penstock.write("in.csv", "n\n1\n")
    for name in ("a", "ab", "a-b"):
        http.post("/api/connections", {"connection": connection(name)})
        http.run(connection=name)
    assert len(http.get("/api/connections/a/revisions")["connections"]) == 1
    assert len(http.get("/api/runs", connection="a")["runs"]) == 1


def test_validate_runs_tests_and_stores_nothing(http, penstock):
    penstock.write("in.csv", "n\n1\n")
    tests = [
        {"name": "right", "row": {"n": "01"}, "expect": {"n": "1"}},
        {"name": "wrong", "row": {"n": "01"}, "expect": {"n": "2"}},
    ]
    reply = http.post("/api/validate", {"connection": connection(sections=INTEGER, tests=tests)})
    (failed,) = reply["failed_tests"]
    assert "wrong" in failed
    assert reply["warnings"] == []
    assert http.get("/api/connections")["connections"] == []
    assert penstock.files() == {"in.csv"}


def test_validate_looks_at_the_source(http, penstock):
    body = {"connection": connection(sections=INTEGER)}
    (warning,) = http.post("/api/validate", body)["warnings"]
    assert "in.csv" in warning
    penstock.write("in.csv", "other\n1\n")
    assert "other" in http.post("/api/validate", body, status=400)["error"]


def test_discover_describes_tables(http, penstock):
    sql(penstock, "create table a (id integer primary key, note text)", "create table b (n int)")
    http.post("/api/systems", system())
    tables = penstock.json_lines("discover", "db", "--json")
    assert [table["name"] for table in tables] == ["a", "b"]
    assert tables[0]["primary_key"] == ["id"]
    assert [column["type"] for column in tables[0]["columns"]] == ["INTEGER", "TEXT"]
    assert http.get("/api/systems/db/tables", table="b")["tables"] == tables[1:]
    assert b"note" in penstock("discover", "db", "a").stdout
    http.get("/api/systems/absent/tables", status=404)


def test_preview_maps_the_first_records_and_writes_nothing(http, penstock):
    penstock.write("in.csv", "n\n01\ntwo\n" + "3\n" * 2000)
    body = {"connection": connection(sections=INTEGER)}
    preview = http.post("/api/preview", body | {"records": 3})
    rows = [{"row": "1", "fields": {"n": "1"}}, {"row": "3", "fields": {"n": "3"}}]
    assert preview["sections"] == [{"name": "s", "columns": ["n"], "rows": rows}]
    assert [(each["row"], each["field"]) for each in preview["failures"]] == [("2", "n")]
    assert len(http.post("/api/preview", body)["sections"][0]["rows"]) == 9
    assert penstock.files() == {"in.csv"}
    assert http.get("/api/runs")["runs"] == []


def test_preview_creates_no_table(server, penstock):
    sql(penstock, "create table other (n integer)")
    server.apply(SQLITE + "target: {system: db, create_tables: true}", "n\nfirst\nsecond\n")
    shown = penstock("preview", "connection.yaml", "--limit", 1).stdout
    assert b"first" in shown
    assert b"second" not in shown
    assert sql(penstock, "select name from sqlite_master") == [("other",)]


@pytest.fixture
def five_of_each(server, http, penstock):
    sql(penstock, *(f"create table t{n} (id integer primary key)" for n in range(5)))
    sql(penstock, "insert into t0 values (1)")
    for n in range(5):
        http.post("/api/systems", system(f"db{n}"))
        http.call("PUT", f"/api/secrets/s{n}", {"value": "x"})
        server.new_token("VIEWER")
        source = {"system": "db0", "sql": {"table": "t0"}, "incremental": {"field": "id"}}
        target = {"file": {"path": f"{n}.csv"}}
        body = {"connection": connection(f"c{n}", source=source, target=target)}
        http.post("/api/connections", body)
        http.run(connection=f"c{n}")
        put(http, str(n))
    field = {"to": "n", "from": "n", "script": "$ctx.info('m'); $src.val", "type": "INTEGER"}
    body = {"connection": connection(sections=[{"name": "s", "fields": [field]}])}
    http.post("/api/connections", body)
    http.run("n\na\nb\nc\n")
    http.run("n\nd\ne\nf\ng\nh\n")


@pytest.mark.usefixtures("five_of_each")
def test_pages_add_up_to_the_whole_list(http):
    lists = {
        "/api/systems": "systems",
        "/api/systems/db0/tables": "tables",
        "/api/secrets": "secrets",
        "/api/connections": "connections",
        "/api/connections/test/revisions": "connections",
        "/api/runs": "runs",
        "/api/runs/last/logs": "entries",
        "/api/failures": "failures",
        "/api/cursors": "cursors",
        "/api/tokens": "tokens",
        "/api/audit": "entries",
    }
    for path, member in lists.items():
        whole = http.get(path)
        assert len(whole[member]) >= 5, path
        assert whole["next_page_token"] == "", path
        pages = [http.get(path, page_size=2)]
        while token := pages[-1]["next_page_token"]:
            pages.append(http.get(path, page_size=2, page_token=token))
        assert all(1 <= len(page[member]) <= 2 for page in pages), path
        assert [item for page in pages for item in page[member]] == whole[member], path


def test_a_page_has_a_default_and_a_greatest_size(server, http, penstock):
    server.apply(NUMBERS)
    http.run("n\n" + "x\n" * 1200)
    assert len(http.get("/api/failures")["failures"]) == 100
    assert len(http.get("/api/failures", page_size=5000)["failures"]) == 1000
    assert [failure["row"] for failure in penstock.failures()] == list(range(1, 1201))


def test_a_new_run_does_not_shift_the_next_page(server, http):
    server.apply(input="n\n1\n")
    oldest, _ = http.run(), http.run()
    token = http.get("/api/runs", page_size=1)["next_page_token"]
    http.run()
    assert [run["id"] for run in http.get("/api/runs", page_token=token)["runs"]] == [oldest["id"]]
