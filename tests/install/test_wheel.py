"""The wheel of `./dev wheel`, installed outside the checkout. `./dev test-installs` runs these."""

import functools
import re
import shutil
import sys
import tomllib
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

from tests.install.support import (
    ROOT,
    VERSION,
    check_python,
    environment,
    follow,
    make_venv,
    run,
)
from tests.python.faulty_server import FaultyServer, Response

# In tests/install/environments.
ENVIRONMENTS = ["oldest", "newest", "bare"]
# What passes between Python, pyarrow and the engine.
SUITES = [
    "arrow_types",
    "conversions",
    "dbapi",
    "expressions",
    "extensions",
    "frames",
    "handles",
    "interchange",
    "logical_types",
    "module",
    "narwhals_frames",
    "overloads",
    "partitions",
    "plain_data",
    "pushdown",
    "python_values",
    "sources",
    "sqlalchemy",
    "threads",
    "variables",
]
# pyarrow 24 fails at these on its own, as docs/install.md says.
FAULTS = [
    *(
        f"tests/python/test_conversions.py::test_a_period_is_its_text[{period}-<lambda>1]"
        for period in ("2024-05", "2024Q2", "2024-05-17")
    ),
    "tests/python/test_interchange.py::test_sliced_chunked_and_empty[table2-",
]

# Has both copies of Arrow and of the C++ runtime format numbers, read Parquet, and fail.
BESIDE_PYARROW = """
import {first}, {second}
import pyarrow.parquet
pyarrow.parquet.write_table(pyarrow.table({{"x": [1.5, 2.0]}}), "t.parquet")
context = bowstring.SessionContext()
context.register("t", pyarrow.parquet.read_table("t.parquet"))
result = context.sql("SELECT sum(t.x) AS s FROM t JOIN 't.parquet' f USING (x)").to_arrow()
assert "3.5" in str(result)
try:
    context.sql("SELECT s FROM t")
except bowstring.Error as error:
    print(error.code)
print(open("/proc/self/maps").read())
"""

ZONES_AND_ENCODINGS = """
import bowstring
open("t.csv", "wb").write("city\\n東京\\n".encode("shift_jis"))
assert bowstring.SessionContext().sql('''
    SELECT city, hour(TIMESTAMPTZ '2024-07-01 12:00:00+00' AT TIME ZONE 'Europe/Paris') AS hour
    FROM read_csv('t.csv', encoding = 'shift_jis', header = true)
''').to_arrow().to_pylist() == [{"city": "東京", "hour": 14}]
"""

# Arguments: the server, and the file to ask it for. Its answer is a refusal.
FETCH = """
import sys, bowstring
server, url = sys.argv[1:]
context = bowstring.SessionContext(
    http_retries=0,
    gcs_endpoint=server,
    gcs_access_token="token",
    azure_storage_connection_string=f"BlobEndpoint={server}/account;SharedAccessSignature=sig=1",
)
for attempt in range(2):
    try:
        context.sql(f"FROM '{url}'").to_arrow()
    except bowstring.Error as error:
        print(error.code)
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    follow("A wheel", ROOT)
    (built,) = (ROOT / "dist").glob(f"bowstring-{VERSION}-cp312-abi3-manylinux_2_28_*.whl")
    folder = tmp_path_factory.mktemp("download") / "dist"
    folder.mkdir()
    return Path(shutil.copy(built, folder))


@pytest.fixture(scope="module")
def python_in(wheel, tmp_path_factory):
    """The interpreter of a new venv that has the wheel, on top of the environment of this name."""

    @functools.cache
    def install(name):
        base = environment(f"tests/install/environments/{name}.yml") / "bin" / "python"
        venv = tmp_path_factory.mktemp(name)
        follow("A wheel", wheel.parents[1], block=1, PIP_NO_INDEX="1", **make_venv(base, venv))
        return venv / "bin" / "python"

    return install


@pytest.fixture(scope="module")
def build_environment():
    return environment("packages/environment.yml")


@pytest.fixture
def elsewhere(python_in, build_environment, tmp_path):
    """Runs a program as on a small machine that has never built bowstring.

    In a mount namespace of its own, it finds tmp_path/etc as /etc, and these folders empty.
    """
    hidden = [build_environment, sys.prefix, ROOT, *Path("/usr/share").glob("zoneinfo")]
    hidden += [*Path("/usr").glob("lib*/gconv"), *Path("/usr").glob("lib/*/gconv")]
    mounts = [f"mount -t tmpfs none '{folder}'" for folder in hidden] + ["mount --bind etc /etc"]
    script = "; ".join([*mounts, 'exec env -i "$@"'])
    (tmp_path / "etc").mkdir()

    def run_program(*arguments, variables=()):
        namespace = ("unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh")
        return run(*namespace, *variables, python_in("bare"), "-c", *arguments, cwd=tmp_path)

    return run_program


@pytest.fixture
def server(tmp_path):
    """Refuses every request, over TLS with the certificate tmp_path/cert.pem."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1"
    run(*command.split(), cwd=tmp_path)
    with FaultyServer(certificate=(tmp_path / "cert.pem", tmp_path / "key.pem")) as secure:
        secure.answer = lambda request: Response(403)
        yield secure


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_examples_run(python_in, name):
    check_python(python_in(name), python_in(name).parents[1])


@pytest.mark.parametrize("name", ENVIRONMENTS)
@pytest.mark.parametrize(("first", "second"), [("bowstring", "pyarrow"), ("pyarrow", "bowstring")])
def test_it_runs_beside_pyarrows_own_arrow(python_in, name, tmp_path, first, second):
    program = BESIDE_PYARROW.format(first=first, second=second)
    output = run(python_in(name), "-c", program, cwd=tmp_path)
    assert output.startswith("unknown_column\n")
    for library in ("libarrow", "libparquet", r"libstdc\+\+"):
        assert len(set(re.findall(rf"/.*/{library}(?:-bowstring)?\.so.*", output))) == 2


def test_the_modules_tests_pass_with_the_oldest_pyarrow(python_in):
    python = python_in("oldest")
    version = run(python, "-c", "import pyarrow; print(pyarrow.__version__)").strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["dependencies"] == [f"pyarrow>={version.removesuffix('.0.0')}"]
    files = [f"tests/python/test_{suite}.py" for suite in SUITES]
    run(python, "-m", "pytest", "-q", *files, *(f"--deselect={test}" for test in FAULTS), cwd=ROOT)


def test_it_runs_on_glibc_2_28(python_in, build_environment, tmp_path):
    (sysroot,) = build_environment.glob("*/sysroot")
    (loader,) = sysroot.glob("lib64/ld-linux*")
    (packages,) = python_in("bare").parents[1].glob("lib/python*/site-packages")
    python = (loader, "--library-path", sysroot / "lib64", python_in("bare").resolve())
    program = ZONES_AND_ENCODINGS + "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    output = run(*python, "-c", program, cwd=tmp_path, PYTHONPATH=packages, LD_BIND_NOW="1")
    assert output == "glibc 2.28\n"


def test_time_zones_and_encodings_need_no_files(elsewhere):
    assert elsewhere(ZONES_AND_ENCODINGS + "print('right')") == "right\n"


def test_the_time_zones_are_the_wheels_own(python_in):
    python = python_in("newest")
    (rules,) = python.parents[1].glob("lib/python3.13/site-packages/bowstring.libs/**/tzdata.zi")
    rules.write_text(rules.read_text() + "L Europe/Paris Test/Paris\n")
    run(python, "-c", ZONES_AND_ENCODINGS.replace("Europe/", "Test/"), cwd=python.parents[1])


@pytest.mark.parametrize("url", ["{}/a.csv", "gs://b/a.csv", "az://b/a.csv"])
@pytest.mark.parametrize(
    ("place", "variables", "is_trusted"),
    [
        ("ssl/certs/ca-certificates.crt", [], True),
        ("pki/tls/certs/ca-bundle.crt", [], True),
        ("own.pem", ["SSL_CERT_FILE=/etc/own.pem"], True),
        ("own.pem", [], False),
    ],
)
def test_tls_trusts_what_the_system_does(
    elsewhere, server, tmp_path, url, place, variables, is_trusted
):
    (tmp_path / "etc" / place).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(tmp_path / "cert.pem", tmp_path / "etc" / place)
    codes = elsewhere(FETCH, server.url, url.format(server.url), variables=variables).split()
    assert codes == ["access_denied" if is_trusted else "io_error"] * 2
    assert bool(server.requests) == is_trusted


def test_it_needs_only_what_every_system_has(python_in):
    venv = python_in("bare").parents[1]
    (module,) = venv.glob("lib/*/site-packages/bowstring/_native.abi3.so")
    libraries = run("ldd", module)
    assert "not found" not in libraries
    outside = re.findall(rf"(lib[\w+]+)\S* => (?!{re.escape(str(venv))})", libraries)
    system = {"libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt", "libz"}
    assert set(outside) <= system


def test_it_names_no_folder_of_the_build(wheel, build_environment):
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            assert bytes(build_environment) not in content, name
            assert bytes(ROOT) + b"/" not in content, name


def test_every_library_has_its_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        folder = f"bowstring-{VERSION}.dist-info"
        declared = message_from_bytes(archive.read(f"{folder}/METADATA")).get_all("License-File")
        assert all(archive.read(f"{folder}/licenses/{name}") for name in declared)
        index = archive.read(f"{folder}/licenses/bundled/README.txt").decode()
        bundled = set(
            re.findall(r"(?m)^bowstring\.libs/(.*[^/\n])$", "\n".join(archive.namelist()))
        )
    entries = re.findall(r"(?m)^(\S+) \S+: .*\n((?:    .*\n)+)", index)
    assert "libarrow" in dict(entries)
    assert {library for _, libraries in entries for library in libraries.split()} == bundled
    for package, _ in entries:
        assert any(name.startswith(f"bundled/{package}/") for name in declared), package
