"""Scripts within a run: what they see, their budgets, the log and secrets.

The language itself is tested in libs/script.
"""

import hmac
import textwrap

import pytest


def mapping(script):
    head = "sections:\n- name: s\n  fields:\n  - to: v\n    from: v\n    script: |\n"
    return head + textwrap.indent(script, " " * 6) + "\n"


def test_a_script_knows_its_row_run_and_connection(penstock):
    script = "$tgt.val = `${$ctx.rowIndex} ${$ctx.connection} ${$ctx.run}`; 'ignored'"
    penstock.connect(mapping(script), "v\na\nb\n")
    run = penstock.run("--chunk-bytes", 1).run["id"]
    assert penstock.read() == f"v\n0 test {run}\n1 test {run}\n"


def test_rows_share_no_state(penstock):
    script = "var seen = {:}; seen.put($src.val, 1); size(seen)"
    penstock.connect(mapping(script), "v\na\nb\nc\n")
    penstock.run()
    assert penstock.read() == "v\n1\n1\n1\n"


def test_an_error_gives_its_line_column_and_source(penstock):
    penstock.connect(mapping("var v = $src.val\nv.substring(3)"), "v\nabcd\nab\n")
    penstock.run(exit=3)
    (failure,) = penstock.failures()
    assert (failure["row"], failure["field"]) == (2, "v")
    assert "line 2, column 3" in failure["reason"]
    assert "v.substring(3)" in failure["reason"]


@pytest.mark.parametrize(
    "script", ["$ctx.error('no ' + $src.val)", "$ctx.error = 'no ' + $src.val"]
)
def test_a_script_rejects_a_record_in_its_own_words(penstock, script):
    penstock.connect(mapping(script), "v\nstock\n")
    penstock.run(exit=3)
    assert [failure["reason"] for failure in penstock.failures()] == ["no stock"]


def test_a_malformed_locale_fails_only_its_record(penstock):
    locale = "e8888888888x8Z888onedD888888888n_US"
    penstock.connect(mapping("jodaDate2str(0, 'MMMM', $src.val, 'UTC')"), f"v\n{locale}\nde_DE\n")
    penstock.run(exit=3)
    assert penstock.read() == "v\nJanuar\n"
    assert "is not a locale" in penstock.failures()[0]["reason"]


RUNAWAYS = {
    "steps": "while (true) {}",
    "recursion": "function f(n) { return f(n + 1) + 1 } f(0)",
    "memory": "var s = $src.val; while (true) s = s + s",
    "one huge text": "$src.val.repeat(500000000)",
    "digits": "var n = 7H; while (true) n = n * n",
    "backtracking": "($src.val + 'a'.repeat(60) + '!').matches('(.*a){25}[bc]')",
    "nesting": "var a = [1]; for (var i : 1..100000) a = [a, i]; return '' + {'k': a}",
}


@pytest.mark.parametrize("budget", RUNAWAYS)
def test_a_runaway_script_fails_only_its_record(penstock, budget):
    script = f"if ($src.val == 'bad') {{ {RUNAWAYS[budget]} }}\n$src.val"
    penstock.connect(mapping(script), "v\nbefore\nbad\nafter\n")
    penstock.run(exit=3)
    assert penstock.read() == "v\nbefore\nafter\n"
    assert [failure["row"] for failure in penstock.failures()] == [2]


def test_a_script_nested_too_deeply_is_invalid(penstock):
    penstock.connect(mapping("(" * 20000 + "1" + ")" * 20000), "v\n1\n")
    assert "nest" in penstock.run(exit=2).stderr


def test_messages_and_events_are_logged_in_order(penstock):
    script = "$ctx.info('saw ' + $src.val); fireEvent('low', {'sku': $src.val, 'left': 2}); 1"
    penstock.connect(mapping(script), "v\nA1\nB2\n")
    assert "saw A1" in penstock.run().stderr
    assert penstock.script_log() == [
        (1, "INFO", "saw A1", {}),
        (1, "EVENT", "low", {"sku": "A1", "left": "2"}),
        (2, "INFO", "saw B2", {}),
        (2, "EVENT", "low", {"sku": "B2", "left": "2"}),
    ]
    assert b"low left=2 sku=B2" in penstock("logs").stdout


def test_info_on_every_row_floods_nothing_and_crowds_out_no_event(penstock):
    script = "$ctx.info = 'hello'; if ($src.val == 'last') fireEvent('end', {:}); 1"
    penstock.connect(mapping(script), "v\n" + "x\n" * 49999 + "last\n")
    outcome = penstock.run()
    assert len(outcome.stderr.splitlines()) < 50
    assert "50000 messages" in outcome.stderr
    log = penstock.script_log()
    assert len(log) < 2000
    assert log[-1] == (50000, "EVENT", "end", {})


KEY = "k3y-that-must-not-leak"


def assert_no_leak(penstock, *outcomes):
    outcomes += (penstock("logs"), penstock("runs", "--json"), penstock("failures", "list"))
    for outcome in outcomes:
        assert KEY not in outcome.stdout.decode() + outcome.stderr
    for path in penstock.folder.rglob("*"):
        if path.is_file() and path.name not in ("connection.yaml", "key.txt"):
            assert KEY.encode() not in path.read_bytes(), path


@pytest.mark.parametrize("secret", ["{env: KEY}", "{file: key.txt}", KEY])
def test_a_secret_signs_and_is_stored_nowhere(penstock, secret):
    script = "byte2hex(encodeMacSha256(secret('signing'), $src.val))"
    penstock.connect(f"secrets: {{signing: {secret}}}\n" + mapping(script), "v\nhello\n")
    penstock.write("key.txt", KEY + "\n")
    outcome = penstock.run(env={"KEY": KEY})
    assert penstock.read() == f"v\n{hmac.digest(KEY.encode(), b'hello', 'sha256').hex()}\n"
    assert_no_leak(penstock, outcome)


@pytest.mark.parametrize(
    "script",
    [
        "secret('k')",
        "`${secret('k')} ${[secret('k')]}`",
        "String:format('%s', secret('k'))",
        "$ctx.info(secret('k')); fireEvent('e', {'k': secret('k')}); $ctx.error(secret('k'))",
        "encodeMac(secret('k'), secret('k'), secret('k'))",
        "byte2str(secret('k'))",
        "secret('k') * 2",
    ],
)
def test_a_script_cannot_show_a_secret(penstock, script):
    penstock.connect("secrets: {k: {env: KEY}}\n" + mapping("'makes the state folder'"), "v\n1\n")
    penstock.run(env={"KEY": KEY})
    penstock.connect("secrets: {k: {env: KEY}}\n" + mapping(script))
    outcome = penstock.run(env={"KEY": KEY}, exit=None)
    assert outcome.exit in (0, 2, 3)
    assert_no_leak(penstock, outcome)


def test_an_unknown_secret_is_invalid(penstock):
    penstock.connect(mapping("encodeMacSha256(secret('signing'), 'x')"), "v\n1\n")
    assert "signing" in penstock.run(exit=2).stderr


@pytest.mark.parametrize(
    ("zone", "locale"), [("UTC", "C"), ("Asia/Kathmandu", "tr_TR.UTF-8"), ("EST5EDT", "de_DE")]
)
def test_the_hosts_zone_and_locale_change_nothing(penstock, zone, locale):
    script = """
var noon = LocalDateTime:parse('2024-03-01T12:00').atZone(ZoneId:systemDefault())
var day = noon.format(DateTimeFormatter:ofPattern('EEE d MMMM'))
String:format('%s %s %.2f %s %d', $src.val.toUpperCase(), 'I'.toLowerCase(), 1234.5, day,
              noon.toEpochSecond())
"""
    fields = "  - {to: at, from: at, date: {to: d MMM HH:mm}}\n  - {to: n, from: n, type: decimal}"
    penstock.connect(mapping(script) + fields, "v,at,n\nit,2024-03-01T23:30:00Z,1.250\n")
    penstock.run(env={"TZ": zone, "LANG": locale, "LC_ALL": locale})
    assert penstock.read() == "v,at,n\nIT i 1234.50 Fri 1 March 1709294400,1 Mar 23:30,1.250\n"
