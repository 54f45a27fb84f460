import os
import uuid

import pytest
from guarded_edits import AppStore
from support import POSTGRES, needs, psql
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


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    return str(tmp_path / "apps.db") if request.param == "sqlite" else request.getfixturevalue("postgres")


@pytest.fixture
def store(location):
    with AppStore(location, sync="normal") as opened:
        yield opened


@pytest.fixture(params=["disk", "memory"])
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
