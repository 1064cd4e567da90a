"""Stored secrets, their keys, and the variables that a server may read."""

import base64
import os
import shutil

import pytest

import servers

from .samples import SIGNING, connection, signed

VALUE = "correct-horse-battery-staple"


def assert_signs_with(server, value):
    run = server.http.run("n\n1\n")
    assert run["state"] == "FINISHED", run["error"]
    assert server.penstock.read() == signed(value)


def assert_nowhere(server, value):
    penstock = server.penstock
    shutil.rmtree(penstock.folder / "exported", ignore_errors=True)
    penstock("export", "exported")
    files = [server.log_file, *penstock.folder.glob(".penstock/**/*")]
    files += penstock.folder.glob("exported/**/*")
    places = {str(path): path.read_bytes() for path in files if path.is_file()}
    paths = ["systems", "connections", "connections/test/revisions", "secrets", "audit", "runs"]
    for path in [*(f"/api/{path}" for path in paths), "/api/runs/last/logs", "/metrics"]:
        places[path] = server.http.send("GET", path).text.encode()
    forms = [value.encode(), base64.b64encode(value.encode())[:-4], value.encode().hex().encode()]
    assert [name for name, data in places.items() if any(form in data for form in forms)] == []


def use_is_refused(server, settings):
    """Gives the reason, whether the connection or its run is what fails."""
    outcome = server.apply(settings, exit=None)
    if outcome.exit != 0:
        return outcome.stderr
    run = server.http.run("n\n1\n")
    assert run["state"] == "FAILED"
    return run["error"]


@pytest.fixture
def server(serve):
    return serve("--log-level", "debug")


def test_a_stored_secret_is_used_but_never_shown(server, penstock):
    penstock("secrets", "put", "signing", stdin=f"{VALUE}\n".encode())
    server.apply(SIGNING % "{secret: signing}")
    assert_signs_with(server, VALUE)
    assert_nowhere(server, VALUE)
    server.http.call("PUT", "/api/secrets/signing", {"value": "another"})
    assert_signs_with(server, "another")

    assert "test" in penstock("secrets", "delete", "signing", exit=1).stderr
    server.apply()
    penstock("secrets", "delete", "signing")
    assert penstock.json_lines("secrets", "list", "--json") == []
    assert "signing" in use_is_refused(server, SIGNING % "{secret: signing}")


def test_plain_text_becomes_a_stored_secret(server, http):
    server.apply(SIGNING % VALUE)
    server.apply(SIGNING % VALUE)
    stored = http.get("/api/connections/test")
    assert stored["revision"] == "1"
    (secret,) = http.get("/api/secrets")["secrets"]
    assert stored["connection"]["secrets"] == {"key": {"secret": secret["name"]}}
    assert_signs_with(server, VALUE)
    assert_nowhere(server, VALUE)
    server.apply(SIGNING % "another")
    assert_signs_with(server, "another")


def test_a_refused_change_leaves_the_secret_alone(server, http):
    server.apply(SIGNING % VALUE)
    changed = connection(secrets={"key": {"plain": "another"}})
    http.post("/api/connections", {"connection": changed, "expected_revision": 7}, status=409)
    server.apply(SIGNING % "another" + "zone: Nowhere\n", exit=2)
    assert_signs_with(server, VALUE)


def test_a_database_password_stays_hidden(server, http, penstock):
    template = "{kind: System, name: db, postgres: {url: '%s'}}\n---\n"
    target = "target: {system: db, create_tables: true}"
    with servers.postgres() as postgres:
        server.apply(template % postgres.url + target)
        assert http.run("n\n1\n")["state"] == "FINISHED"
        assert_nowhere(server, postgres.password)

        wrong = postgres.url.replace(postgres.password, VALUE)
        assert "--update-systems" in server.apply(template % wrong + target).stderr
        assert http.run("n\n1\n")["state"] == "FINISHED"
        for url in (wrong, wrong.replace(VALUE, VALUE + "%zz")):
            penstock.connect(template % url + target)
            assert VALUE not in penstock("apply", "connection.yaml", "--update-systems").stderr
            assert http.run("n\n1\n")["state"] == "FAILED"
            assert VALUE not in http.send("GET", "/api/systems/db/tables").text
        assert_nowhere(server, VALUE)


@pytest.mark.parametrize(
    "body", [f'{{"value": "{VALUE}" x}}', f'{{"value": ["{VALUE}"]}}', f'{{"value": {VALUE}}}']
)
def test_a_malformed_request_does_not_echo_its_secret(server, http, body):
    refusal = http.call("PUT", "/api/secrets/key", body, status=400)
    assert VALUE[:12] not in refusal["error"]
    assert_nowhere(server, VALUE[:12])


def test_a_system_given_wrongly_does_not_echo_its_url(server, http):
    body = {"system": {"name": "db", "postgres": {"url": f"postgresql://u:{VALUE}@/db"}}}
    assert VALUE not in http.send("POST", "/api/systems", body).text
    assert_nowhere(server, VALUE)


def test_keys_can_be_rotated(server, http, penstock):
    server.apply(SIGNING % VALUE)
    keys = penstock.folder / ".penstock/secret.key"
    old, new = keys.read_text(), base64.b64encode(os.urandom(32)).decode() + "\n"
    (before,) = http.get("/api/secrets")["secrets"]

    keys.write_text(new)
    assert "key" in http.run("n\n1\n")["error"]
    assert http.send("POST", "/api/secrets/rotate").status != 200
    keys.write_text(new + old)
    assert_signs_with(server, VALUE)
    penstock("secrets", "rotate")
    keys.write_text(new)
    assert_signs_with(server, VALUE)
    (after,) = http.get("/api/secrets")["secrets"]
    assert after["key_id"] != before["key_id"]


def test_only_allowed_variables_are_read(serve):
    env = dict.fromkeys(["APP_KEY", "EXACT", "EXACTLY", "OTHER"], VALUE)
    server = serve("--allow-env", "APP_*", "--allow-env", "EXACT", env=env)
    for name in ("APP_KEY", "EXACT"):
        server.apply(SIGNING % f"{{env: {name}}}")
        assert_signs_with(server, VALUE)
    for name in ("EXACTLY", "OTHER"):
        assert "--allow-env" in use_is_refused(server, SIGNING % f"{{env: {name}}}")
    assert_nowhere(server, VALUE)


def test_the_variables_of_files_given_to_serve_are_allowed(serve, penstock):
    penstock.connect(SIGNING % "{env: KEY}")
    server = serve("connection.yaml", env={"KEY": VALUE, "OTHER": VALUE})
    assert_signs_with(server, VALUE)
    assert "--allow-env" in use_is_refused(server, SIGNING % "{env: OTHER}")
