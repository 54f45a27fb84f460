"""A set-up with which psql connects, the store connects with too: to that database, as that user."""

import subprocess

import pytest
import with_postgres
from guarded_edits import AppStore
from support import needs, psql, refusal
from with_postgres import PASSWORD

ODD_PASSWORD = "a:b\\c@d/é?#%&="
ODD_IN_URL = "a%3Ab%5Cc%40d%2F%C3%A9%3F%23%25%26%3D"
FULL = "postgresql://tester:{password}@127.0.0.1:{port}/postgres"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")

    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    openssl("req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=ca")
    # As PostgreSQL's manual makes them, without any extension.
    for name in ["server", "carded"]:
        openssl(f"req -new -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.csr -subj /CN={name}")
        openssl(f"x509 -req -in {name}.csr -CA ca.crt -CAkey ca.key -out {name}.crt")
    openssl("rsa -in carded.key -aes128 -passout pass:word -out locked.key")
    return folder


@pytest.fixture(scope="module")
def names(home):
    needs(with_postgres.PROGRAMS, "PostgreSQL")
    with with_postgres.cluster() as cluster:
        psql(
            cluster.url, f"CREATE USER odd SUPERUSER PASSWORD '{ODD_PASSWORD}'; CREATE USER carded SUPERUSER"
        )
        psql(cluster.url, "CREATE DATABASE odd")
        psql(cluster.url, "CREATE USER asks SUPERUSER PASSWORD '77?Xy=9k'")
        for name in ["server.crt", "server.key", "ca.crt"]:
            cluster.write(f"data/{name}", (home / name).read_text())
        rules = [
            "hostssl all carded all cert",
            "hostnossl all odd all reject",
            "host all all all scram-sha-256",
        ]
        cluster.write("data/pg_hba.conf", "\n".join([*rules, "local all all scram-sha-256\n"]))
        cluster.configure(
            "ssl = on", "ssl_ca_file = 'ca.crt'", f"unix_socket_directories = '{cluster.folder}'"
        )
        cluster.control("restart")
        yield {"port": cluster.port, "password": PASSWORD, "home": home, "socket": cluster.folder}


@pytest.fixture
def set_up(names, tmp_path, monkeypatch):
    """Sets variables, and writes files in a new home."""

    def apply(url, settings=()):
        monkeypatch.setenv("HOME", str(tmp_path))
        for name, value in dict(settings).items():
            if name.startswith("PG"):
                monkeypatch.setenv(name, value.format(**names, here=tmp_path))
                continue
            (tmp_path / name).parent.mkdir(exist_ok=True)
            text = (names["home"] / value[1:]).read_text() if value[0] == "<" else value.format(**names)
            (tmp_path / name).write_bytes(text.encode())
            (tmp_path / name).chmod(0o600)
        return url.format(**names, here=tmp_path)

    return apply


ODD_LINE = "127.0.0.1:{port}:*:odd:a\\:b\\\\c@d/é?#%&="
CARDED = "postgresql://carded@127.0.0.1:{port}/postgres"
SERVICE = (
    "# all\n[other]\nport=1\n[shop]\nhost=127.0.0.1\nport={port}\nuser=tester\ndbname=odd\n[last]\nport=2\n"
)
VARIABLES = {"PGHOST": "127.0.0.1", "PGPORT": "{port}", "PGUSER": "tester", "PGPASSWORD": "{password}"}
SET_UPS = {
    "variables alone": ("postgresql://", {**VARIABLES, "PGDATABASE": "odd", "PGCHANNELBINDING": "require"}),
    "the URL before the variables": (
        FULL,
        {"PGHOST": "/absent", "PGPORT": "1", "PGUSER": "x", "PGDATABASE": "x"},
    ),
    "PGPORT for a host in the URL": ("postgres://127.0.0.1/postgres", VARIABLES),
    "the user's name as the database": (f"postgresql://odd:{ODD_IN_URL}@127.0.0.1:{{port}}", {}),
    "all in the query": (
        "postgresql:///?host=127.0.0.1&port={port}&user=tester&password={password}&dbname=odd",
        {},
    ),
    "a port in the query": (FULL.replace("{port}", "1") + "?port={port}", {}),
    "a bare ? in the password": ("postgresql://asks:77?Xy=9k@127.0.0.1:{port}/odd", {}),
    "an @ in the query": (FULL + "?options=-cmy.mail%3Da@b", {}),
    "a repeated port": (FULL + "?port=1&port={port}", {}),
    "a certificate that is absent": (FULL, {"PGSSLCERT": "{here}/absent.crt"}),
    "a socket": ("postgresql:///postgres", {**VARIABLES, "PGHOST": "{socket}"}),
    "hostaddr": (FULL.replace("127.0.0.1", "db.invalid") + "?hostaddr=127.0.0.1", {}),
    "PGHOSTADDR alone": ("postgresql://tester:{password}@:{port}/postgres", {"PGHOSTADDR": "127.0.0.1"}),
    "a dead host first": (
        "postgresql:///odd",
        {**VARIABLES, "PGHOST": "{here},127.0.0.1", "PGPORT": "1,{port}"},
    ),
    ".pgpass": (
        "postgresql://odd@127.0.0.1:{port}",
        {".pgpass": f"#*:*:*:*:no\n*:1:*:*:no\n\n{ODD_LINE}\r\n*:*:*:*:no"},
    ),
    "PGPASSFILE": ("postgresql://odd@127.0.0.1:{port}", {"PGPASSFILE": "{here}/words", "words": ODD_LINE}),
    ".pgpass for a socket": (
        "postgresql://tester@/odd?host={socket}&port={port}",
        {".pgpass": "{socket}:*:odd:*:{password}"},
    ),
    "a service": (
        "postgresql://?service=shop",
        {"PGSERVICEFILE": "{here}/s", "s": SERVICE, **VARIABLES, "PGPORT": "1"},
    ),
    "PGSERVICE": (
        "postgresql:///postgres",
        {"PGSERVICE": "shop", ".pg_service.conf": SERVICE, "PGPASSWORD": "{password}"},
    ),
    "a client certificate": (CARDED + "?sslcert={home}/carded.crt&sslkey={home}/carded.key", {}),
    "PGSSLCERT": (CARDED, {"PGSSLCERT": "{home}/carded.crt", "PGSSLKEY": "{home}/carded.key"}),
    "the usual certificate": (
        CARDED,
        {".postgresql/postgresql.crt": "<carded.crt", ".postgresql/postgresql.key": "<carded.key"},
    ),
    "allow, where TLS is needed": (f"postgresql://odd:{ODD_IN_URL}@127.0.0.1:{{port}}?sslmode=allow", {}),
    "allow": (FULL + "?sslmode=allow", {}),
    "ssl=true": (FULL + "?ssl=true", {"PGSSLMODE": "disable"}),
    "others": (
        FULL + "?gssencmode=disable&client_encoding=LATIN1&keepalives=1&keepalives_count=3&keepalives_idle=9"
        "&tcp_user_timeout=9000&connect_timeout=9&sslsni=1&ssl_min_protocol_version=TLSv1.3",
        {},
    ),
}


@pytest.mark.parametrize("case", SET_UPS)
def test_it_connects_as_psql_does(set_up, case, monkeypatch):
    url, name = set_up(*SET_UPS[case]), f"case{list(SET_UPS).index(case)}"
    monkeypatch.setenv("PGAPPNAME", name)
    with AppStore(url) as store:
        store.save_app(name, ui="é🐙")
        sql = "SELECT count(*), count(DISTINCT (usename, datname, ssl, client_addr)) FROM pg_stat_activity "
        sql += f"JOIN pg_stat_ssl USING (pid) WHERE application_name = '{name}'"
        assert (psql(url, sql), store.load_app(name).ui) == ("2|1", "é🐙")


@pytest.mark.parametrize(
    "url",
    [
        FULL.replace("postgresql:", "postgresql+psycopg:"),
        FULL.replace("postgresql:", "postgresql+asyncpg:") + "?ssl=require&prepared_statement_cache_size=0",
        "postgresql+psycopg2://tester:{password}@/postgres?host={here}&host=127.0.0.1:{port}",
        FULL + "?pgbouncer=true&connection_limit=1&schema=public",
        FULL + "?sslmode=require&supa=base-pooler.x",
        FULL + "?sslmode=require&channel_binding=require",
        FULL + "?sslmode=no-verify",
        "jdbc:postgresql://127.0.0.1:{port}/postgres?user=tester&password={password}&currentSchema=absent,PUBLIC",
    ],
)
def test_a_url_from_another_tool_is_taken(set_up, url):
    with AppStore(set_up(url)) as store:
        assert store.verify().ok
        assert PASSWORD not in repr(store)


@pytest.mark.parametrize(
    ("reason", "cause", "url", "settings"),
    [
        ("invalid_input", "GSSAPI", FULL + "?gssencmode=require", {}),
        ("invalid_input", "GSSAPI", FULL, {"PGGSSENCMODE": "require"}),
        ("invalid_input", "require_auth", FULL, {"PGREQUIREAUTH": "scram-sha-256"}),
        ("invalid_input", "sslcrl", FULL + "?sslcrl=revoked.pem", {}),
        ("invalid_input", "sslmod", FULL + "?sslmod=require", {}),
        ("invalid_input", "passphrase", CARDED + "?sslcert={home}/carded.crt&sslkey={home}/locked.key", {}),
        ("invalid_input", "sslcert", CARDED + "?sslcert={home}/carded.key", {}),
        ("invalid_input", "%2F", "postgresql://127.0.0.1:{port}/db@127.0.0.1", {}),
        ("store_unavailable", '"db@127.0.0.1"', "postgresql://127.0.0.1/db@127.0.0.1", VARIABLES),
        ("store_unavailable", "`schema`", FULL + "?schema=absent';--", {}),
        ("invalid_input", '"shop"', FULL + "?service=shop", {}),
        ("store_unavailable", "certificate", CARDED, {}),
        ("store_unavailable", "channel binding", FULL + "?sslmode=disable", {"PGCHANNELBINDING": "require"}),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(set_up, reason, cause, url, settings):
    assert cause in str(refusal(reason, AppStore, set_up(url, settings)))


def test_a_password_file_that_others_may_read_is_named(set_up, tmp_path):
    url = set_up(*SET_UPS[".pgpass"])
    (tmp_path / ".pgpass").chmod(0o644)
    assert "chmod 600" in str(refusal("store_unavailable", AppStore, url))


def test_a_store_is_found_anywhere_on_the_search_path(postgres):
    with AppStore(postgres) as store:
        store.save_app("a", ui="x")
    first = f"{postgres.rpartition('%3D')[2]}_first"
    psql(postgres, f"CREATE SCHEMA {first}")
    with AppStore(postgres.replace("%3D", f"%3D{first},")) as store:
        assert store.load_app("a").ui == "x"
    assert psql(postgres, f"SELECT count(*) FROM pg_tables WHERE schemaname = '{first}'") == "0"


def test_pgrequiressl_rules_out_plain_text(postgres, monkeypatch):
    assert psql(postgres, "SHOW ssl") == "off"
    monkeypatch.setenv("PGREQUIRESSL", "1")
    refusal("store_unavailable", AppStore, postgres)
    monkeypatch.setenv("PGSSLMODE", "disable")
    AppStore(postgres).close()


@pytest.mark.parametrize("keywords", ["host=127.0.0.1 port=no user=u", " service = shop", "sslmode=require"])
def test_keywords_make_no_file(tmp_path, monkeypatch, keywords):
    monkeypatch.chdir(tmp_path)
    assert "connection string" in str(refusal("invalid_input", AppStore, keywords))
    assert list(tmp_path.iterdir()) == []
