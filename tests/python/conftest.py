import os
import shutil
import uuid

import pytest
from chats import chatting
from guarded_edits import AppStore
from support import POOLER, POSTGRES, needs, psql
from trees import opener


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests in their long form")


@pytest.fixture
def sized(request):
    """Picks the quick or the long form's count."""
    return lambda quick, long: long if request.config.getoption("--long") else quick


@pytest.fixture
def postgres():
    """The URL of an empty schema of its own."""
    needs(POSTGRES, "PostgreSQL")
    schema = f"test_{uuid.uuid4().hex}"
    psql(POSTGRES, f"CREATE SCHEMA {schema}")
    return f"{POSTGRES}?options=-csearch_path%3D{schema}"


@pytest.fixture
def pooled():
    """The URL of an empty database of its own, through a transaction pooler."""
    needs(POOLER, "PgBouncer")
    database = f"test_{uuid.uuid4().hex}"
    psql(POSTGRES, f"CREATE DATABASE {database}")
    return f"{POOLER.rpartition('/')[0]}/{database}"


@pytest.fixture(params=["postgres", "pooled"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cluster():
    """A server of its own, to restart or reconfigure."""
    import with_postgres

    needs(with_postgres.PROGRAMS, "PostgreSQL")
    with with_postgres.cluster() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    needs(shutil.which("chromium"), "Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def chat(browser, tmp_path):
    with chatting(browser, tmp_path / "a.db") as page:
        yield page


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    return str(tmp_path / "apps.db") if request.param == "sqlite" else request.getfixturevalue(request.param)


@pytest.fixture
def store(location):
    with AppStore(location, sync="normal") as opened:
        yield opened


@pytest.fixture(params=["disk", "memory", "callbacks", "shell"])
def holding(request, tmp_path):
    """Opens a workspace that holds some texts, on each back end."""
    return opener(request.param, tmp_path / "root")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [
        "GUARDED_EDITS_STORE",
        "GUARDED_EDITS_TOKEN",
        *(name for name in os.environ if name.startswith("PG")),
    ]:
        monkeypatch.delenv(name, raising=False)
