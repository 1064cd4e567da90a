"""Fixtures: `db` is an empty database of each kind in turn, and `job` a connection to it."""

import contextlib

import pytest

import servers

from . import clients
from .jobs import KINDS, Job, Scale


def pytest_generate_tests(metafunc):
    if "kind" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("kinds")
        metafunc.parametrize("kind", marker.args if marker else KINDS)


@pytest.fixture(scope="session")
def mysql_admin():
    with servers.mariadb() as server, contextlib.closing(clients.Admin(server)) as admin:
        yield admin


@pytest.fixture
def databases():
    made = []
    yield made
    for database in made:
        database.close()


@pytest.fixture
def new_database(request, kind, databases, tmp_path):
    """Makes a further system, by default of the kind under test."""

    def make(name, kind=kind):
        if kind == "sqlite":
            database = clients.Sqlite(name, tmp_path)
        elif kind == "mysql":
            database = clients.Mysql(name, request.getfixturevalue("mysql_admin"))
        else:
            client = clients.Odbc if kind == "odbc" else clients.Postgres
            database = client(name, request.getfixturevalue("postgres_admin"))
        databases.append(database)
        return database

    return make


@pytest.fixture
def db(new_database):
    return new_database("db")


@pytest.fixture
def job(db, databases, penstock):
    return Job(penstock, databases)


@pytest.fixture(params=[1, 100], ids=["few", "many"])
def scale(request):
    return Scale(request.param)
