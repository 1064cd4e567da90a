"""The tests' own way into each kind of database, through third-party clients.

SQL is written once: `?` is a parameter, "quotes" make an identifier, and in `create` a name such as
`{serial}` stands for a type that each system spells its own way.
"""

import contextlib
import sqlite3
from dataclasses import replace
from typing import ClassVar

import psycopg
import pymysql

from servers import PATIENCE_SECONDS


def in_order(rows):
    return sorted(rows, key=repr)


class Database:
    """An empty database, which connections know as the system `name`."""

    def __init__(self, name):
        self.name = name
        self.connection = self.connect()

    def sql(self, statement, *parameters):
        with contextlib.closing(self.connection.cursor()) as cursor:
            if parameters:
                cursor.execute(statement.replace("?", self.placeholder), parameters)
            else:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def value(self, query):
        ((value,),) = self.sql(query)
        return value

    def create(self, table, columns, rows=()):
        self.sql(f"create table {table} ({columns.format(**self.types)})")
        self.insert(table, rows)

    def insert(self, table, rows):
        if rows := list(rows):
            values = ", ".join(f"({', '.join('?' * len(row))})" for row in rows)
            self.sql(f"insert into {table} values {values}", *(v for row in rows for v in row))

    def rows(self, tables, columns="*"):
        return in_order(self.sql(f"select {columns} from {tables}"))

    def count(self, table):
        return self.value(f"select count(*) from {table}")

    def log_updates(self, table, column):
        """From now on, the table `updates` gets that column of each row that is rewritten."""
        self.create("updates", "what text")
        self.sql(
            f"create trigger log after update on {table} for each row "
            f"begin insert into updates values (new.{column}); end"
        )

    @contextlib.contextmanager
    def transaction(self, end="rollback"):
        """Another session, in a transaction."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), connection=self.connect())
        with contextlib.closing(other.connection):
            other.sql("begin")
            yield other
            other.sql(end)


class Sqlite(Database):
    kind = "sqlite"
    placeholder = "?"
    types: ClassVar = {
        "serial": "integer primary key",
        "nocase": "text collate nocase",
        "cased": "text",
        "decimal": "text",  # Its numeric columns hold doubles.
        "timestamp": "timestamp",
        "binary": "blob",
        "json": "text",
        "long": "text",
    }

    def __init__(self, name, folder):
        self.path = folder / f"{name}.sqlite"
        super().__init__(name)
        self.sql("pragma user_version = 1")  # Creates the file.

    def connect(self):
        connection = sqlite3.connect(self.path, PATIENCE_SECONDS, isolation_level=None)
        connection.execute("pragma synchronous = off")
        return connection

    def settings(self):
        return {"sqlite": {"path": self.path.name}}

    def variables(self):
        return {}

    def make_unreachable(self):
        self.path = self.path.with_name("absent.sqlite")

    def tables(self):
        return {name for (name,) in self.sql("select name from sqlite_master where type = 'table'")}

    def close(self):
        self.connection.close()


class ServerDatabase(Database):
    placeholder = "%s"

    def __init__(self, name, admin):
        self.server = replace(admin.server, database=name)
        self.login = self.server  # What Penstock is given.
        self.admin = admin
        admin.provide(name)
        super().__init__(name)
        self.own_sessions = {self.value(self.session_query)}

    @property
    def url(self):
        return self.login.url

    def settings(self):
        return {self.kind: {"url": {"env": f"{self.name.upper()}_URL"}}}

    def variables(self):
        return {f"{self.name.upper()}_URL": self.url}

    def make_unreachable(self):
        self.login = replace(self.login, database="absent")

    def tables(self):
        query = f"select table_name from information_schema.tables where {self.own_schema}"
        return {name for (name,) in self.sql(query)}

    @contextlib.contextmanager
    def transaction(self, end="rollback"):
        with super().transaction(end) as other:
            self.own_sessions.add(other.value(self.session_query))
            yield other

    def end_sessions(self):
        """Ends Penstock's sessions, as an administrator or a failover would."""
        for (session,) in self.sql(self.sessions_query, self.name):
            if session not in self.own_sessions:
                self.end_session(session)

    def close(self):
        self.end_sessions()
        self.clear()
        self.connection.close()


class Postgres(ServerDatabase):
    kind = "postgres"
    types: ClassVar = {
        "serial": "integer generated by default as identity (start 1000) primary key",
        "nocase": "citext",
        "cased": "text",
        "decimal": "numeric(38, 10)",
        "timestamp": "timestamp",
        "binary": "bytea",
        "json": "jsonb",
        "long": "text",
    }
    own_schema = "table_schema = 'public'"
    session_query = "select pg_backend_pid()"
    sessions_query = (
        "select pid from pg_stat_activity where datname = ? and backend_type = 'client backend'"
    )

    def connect(self):
        return psycopg.connect(self.server.url, autocommit=True, prepare_threshold=None)

    def create(self, table, columns, rows=()):
        if "{nocase}" in columns:
            self.sql("create extension if not exists citext")
        super().create(table, columns, rows)

    def trigger(self, when, table, body):
        self.sql(f"create function act() returns trigger language plpgsql as $$begin {body} end$$")
        self.sql(f"create trigger act {when} on {table} for each row execute function act()")

    def log_updates(self, table, column):
        self.create("updates", "what text")
        body = f"insert into updates values (new.{column}); return new;"
        self.trigger("after update", table, body)

    def limit_user(self, rights, table):
        """Gives Penstock a user who has only these rights."""
        self.sql(f"grant usage on schema public to {self.admin.guest}")
        self.sql(f"grant {rights} on {table} to {self.admin.guest}")
        self.login = replace(self.login, user=self.admin.guest)

    def someone_waits(self):
        return self.count("pg_locks where not granted") > 0

    def end_session(self, session):
        self.sql("select pg_terminate_backend(?)", session)

    def clear(self):
        self.sql("drop schema if exists public, other cascade; create schema public")


class Odbc(Postgres):
    kind = "odbc"

    @property
    def url(self):
        return self.login.odbc


class Mysql(ServerDatabase):
    kind = "mysql"
    types: ClassVar = {
        "serial": "integer auto_increment primary key",
        "nocase": "varchar(40) collate utf8mb4_general_ci",
        "cased": "varchar(40) collate utf8mb4_nopad_bin",
        "decimal": "decimal(38, 10)",
        "timestamp": "datetime(6)",
        "binary": "longblob",
        "json": "json",
        "long": "longtext",
    }
    own_schema = "table_schema = database()"
    session_query = "select connection_id()"
    sessions_query = "select id from information_schema.processlist where db = ?"

    def connect(self):
        return connect_to_mysql(self.server)

    def limit_user(self, rights, table):
        user = f"{self.admin.guest}@'{self.server.host}'"
        self.sql(f"revoke all privileges, grant option from {user}")
        self.sql(f"grant {rights} on {table} to {user}")
        self.sql(f"grant create temporary tables on {self.name}.* to {user}")
        self.login = replace(self.login, user=self.admin.guest)

    def someone_waits(self):
        return int(self.sql("show status like 'Innodb_row_lock_current_waits'")[0][1]) > 0

    def end_session(self, session):
        with contextlib.suppress(pymysql.OperationalError):  # It may have just ended.
            self.sql("kill ?", session)

    def clear(self):
        self.sql("set foreign_key_checks = 0")
        self.sql("drop database if exists other")
        self.sql(f"create or replace database {self.name}")


def connect_to_mysql(server):
    login = {name: getattr(server, name) for name in ("host", "port", "user", "password")}
    mode = "ANSI_QUOTES,PIPES_AS_CONCAT,STRICT_ALL_TABLES"
    return pymysql.connect(
        **login, database=server.database, autocommit=True, sql_mode=mode, ssl_disabled=True
    )


class Admin:
    """Makes a server's databases, once each, and a user without rights."""

    guest = "guest"

    def __init__(self, server):
        self.server = server
        self.databases = set()
        if server.scheme == "mysql":
            self.connection = connect_to_mysql(server)
            self.sql(f"create user {self.guest}@'{server.host}' identified by '{server.password}'")
        else:
            self.connection = psycopg.connect(server.url, autocommit=True)
            self.sql(f"create user {self.guest} password '{server.password}'")

    def sql(self, statement):
        with self.connection.cursor() as cursor:
            cursor.execute(statement)

    def provide(self, name):
        if name not in self.databases:
            self.sql(f"create database {name}")
            self.databases.add(name)

    def close(self):
        self.connection.close()
