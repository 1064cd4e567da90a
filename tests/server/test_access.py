"""Tokens, roles and the audit log."""

import pytest

from .process import FREE_PORTS
from .samples import connection
from .stubs import METHODS

ROLES = ["STARTER", "VIEWER", "OPERATOR", "ADMIN"]
OWNER = ("--owner", "Ada Lovelace", "--email", "ada@example.com")


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_method_needs_its_role(server, http, penstock, method):
    http.post("/api/connections", {"connection": connection()})
    values = {"run": http.run("n\n1\n")["id"], "connection": "test", "name": "x", "id": "x"}
    declared = method.request.DESCRIPTOR.fields_by_name
    fields = {k: v for k, v in values.items() if k in declared and not declared[k].message_type}

    def outcomes(token):
        http, grpc = server.clients(token)
        body = {"connection": "test"} if method.name == "StartRun" else None
        replies = [http.send(verb, path, body) for verb, path in method.requests(values)]
        return {reply.status for reply in replies}, grpc.code(method.name, **fields)

    for token in (None, "", "wrong", server.token[:-1], server.token + "x"):
        assert outcomes(token) == ({401}, "UNAUTHENTICATED")
    tokens = [server.new_token("STARTER", connection="test"), *map(server.new_token, ROLES[1:])]
    for role, token in zip(ROLES, tokens, strict=True):
        statuses, code = outcomes(token["secret"])
        exempt = role == "STARTER" and method.for_starters
        if ROLES.index(role) < ROLES.index(method.role) and not exempt:
            assert (statuses, code) == ({403}, "PERMISSION_DENIED"), role
        else:
            assert statuses <= {200, 202, 400, 404, 409}, role
            assert code in ("OK", "INVALID_ARGUMENT", "NOT_FOUND", "ABORTED"), role


def test_only_an_operator_or_more_changes_anything():
    for method in METHODS.values():
        if not method.addresses[0].startswith("GET"):
            assert method.role in ("OPERATOR", "ADMIN"), method.name


def test_a_starter_reaches_only_its_connection(server, http, penstock):
    server.apply(input="n\n1\n")
    server.apply("name: other")
    token = penstock("tokens", "create", *OWNER, "--connection", "test").stdout.decode().strip()
    starter, grpc = server.clients(token)
    own = starter.run("n\n2\n")
    assert "Ada Lovelace" in own["started_by"]
    assert starter.get(f"/api/runs/{own['id']}")["state"] == "FINISHED"

    other = http.run(connection="other")["id"]
    starter.post("/api/projects/start/other", status=403)
    starter.post("/api/runs", {"connection": "other"}, status=403)
    starter.post("/api/projects/start/test", restart="true", status=403)
    assert grpc.code("StartRun", connection="other") == "PERMISSION_DENIED"
    for path in (other, f"{other}/watch", "last", "last/watch"):
        assert starter.send("GET", f"/api/runs/{path}").status in (403, 404)
    starter.send("POST", "/api/projects/start/test?connection=other")
    assert len(penstock.runs("other")) == 1


@pytest.mark.parametrize(("input", "exit"), [("n\n1\n", 0), ("n\n1\n1,2\n", 3)])
def test_a_starter_can_wait_with_the_command(server, penstock, input, exit):
    server.apply(input=input)
    token = server.new_token("STARTER", connection="test")["secret"]
    penstock("start", "test", "--wait", "--token", token, exit=exit)


def test_a_token_is_shown_once_and_ends_when_revoked(server, penstock):
    secret = penstock("tokens", "create", *OWNER, "--role", "viewer").stdout.decode().strip()
    viewer, grpc = server.clients(secret)
    viewer.get("/api/runs")
    assert "operator" in penstock("cancel", "last", "--token", secret, exit=1).stderr.lower()
    listed = penstock.json_lines("tokens", "list", "--json")
    (token,) = [each for each in listed if each["owner"] == "Ada Lovelace"]
    assert (token["email"], token["role"]) == ("ada@example.com", "VIEWER")
    assert "secret" not in token

    penstock("tokens", "revoke", token["id"])
    viewer.get("/api/runs", status=401)
    assert grpc.code("ListRuns") == "UNAUTHENTICATED"
    assert "token" in penstock("runs", "--token", secret, exit=1).stderr
    assert secret not in server.log_file.read_text()
    for path in (penstock.folder / ".penstock").rglob("*"):
        assert path.is_dir() or secret.encode() not in path.read_bytes()


@pytest.mark.parametrize(
    "change",
    [
        {"owner": ""},
        {"email": ""},
        {"email": "ada"},
        {"role": "STARTER"},
        {"role": "ROOT"},
        {"role": 9},
        {"connection": "test"},
    ],
    ids=str,
)
def test_a_token_needs_an_owner_and_a_role(http, change):
    request = {"owner": "Ada", "email": "ada@example.com", "role": "VIEWER"} | change
    http.post("/api/tokens", request, status=400)


def test_the_last_admin_stays_and_a_revoked_one_stays_revoked(server, http):
    (first,) = http.get("/api/tokens")["tokens"]
    assert server.grpc.code("RevokeToken", id=first["id"]) == "ABORTED"
    server.new_token("ADMIN")
    http.delete(f"/api/tokens/{first['id']}")
    revoked = server.token
    server.restart()
    server.clients(revoked)[0].get("/api/tokens", status=401)


def test_the_first_token_is_private_and_lasts(server, penstock):
    penstock("secrets", "put", "any", stdin=b"value")
    for name in ("admin-token", "secret.key"):
        assert (penstock.folder / ".penstock" / name).stat().st_mode & 0o777 == 0o600
    token = server.token
    server.restart()
    server.clients(token)[0].get("/api/tokens")
    assert token not in server.log_file.read_text()


def test_a_variable_can_give_the_first_token(serve, penstock):
    short = {"PENSTOCK_ADMIN_TOKEN": "x" * 15}
    assert "16" in penstock("serve", *FREE_PORTS, env=short, exit=2).stderr
    server = serve(env={"PENSTOCK_ADMIN_TOKEN": "sixteen-letters!"})
    assert [token["role"] for token in server.http.get("/api/tokens")["tokens"]] == ["ADMIN"]
    assert not (penstock.folder / ".penstock/admin-token").exists()


def test_the_audit_log_says_who_changed_what(server, penstock):
    token = server.new_token("OPERATOR")
    operator, grpc = server.clients(token["secret"])
    operator.post("/api/connections", {"connection": connection()})
    operator.get("/api/connections")
    assert grpc.code("DeleteSystem", name="db") == "PERMISSION_DENIED"
    operator.delete("/api/connections/absent", status=404)
    server.restart()

    *theirs, created = penstock.json_lines("audit", "--json")
    assert [(each["method"], each["subject"], bool(each["error"])) for each in theirs] == [
        ("DeleteConnection", "absent", True),
        ("DeleteSystem", "db", True),
        ("PutConnection", "test", False),
    ]
    assert {(each["token"], each["owner"], each["email"]) for each in theirs} == {
        (token["id"], "The operator", "operator@example.com")
    }
    assert created["method"] == "CreateToken"
    assert token["secret"] not in str(created)
    assert b"The operator" in penstock("audit").stdout


def test_repeated_refusals_are_audited_once_for_each_token_and_method(server, http):
    tokens = [server.new_token("VIEWER") for _ in range(2)]
    methods = ("DeleteSystem", "DeleteConnection")
    for token in tokens * 5:
        for method in methods:
            assert server.clients(token["secret"])[1].code(method, name="x") == "PERMISSION_DENIED"
    refusals = [(e["token"], e["method"]) for e in http.get("/api/audit")["entries"] if e["error"]]
    assert sorted(refusals) == sorted((t["id"], method) for t in tokens for method in methods)


def test_the_audit_log_names_the_run_that_last_stood_for(server, http):
    server.apply()
    run = http.run("n\n1\n")["id"]
    http.post("/api/runs/last/rerun")
    assert http.get("/api/audit")["entries"][0]["subject"] == run


def test_exactly_the_audited_methods_are_logged(server):
    for name in sorted(METHODS, key=lambda name: name == "Drain"):
        server.grpc.code(name)
    logged = [entry.method for entry in server.grpc("ListAudit").entries]
    assert sorted(logged) == sorted(name for name, method in METHODS.items() if method.audited)
