"""An S3 server on 127.0.0.1, for the tests and the benchmarks of remote files."""

import itertools
import os
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow.fs

KEY_ID, SECRET, REGION = "test-key-id", "test/secret+key", "us-east-1"

# With these, no library looks for credentials on the network or in the user's files.
ISOLATION = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "no_proxy": "*",
}


def isolate_environment() -> None:
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "STORAGE_EMULATOR_")):
            del os.environ[name]
    os.environ.update(ISOLATION)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass
class Bucket:
    """A bucket, and the ways to it for us, for child processes and for other libraries."""

    name: str
    endpoint: str
    files: pyarrow.fs.S3FileSystem

    @property
    def url(self) -> str:
        return f"s3://{self.name}"

    @property
    def settings(self) -> dict[str, str]:
        """Keywords for SessionContext."""
        return {
            "s3_endpoint": self.endpoint,
            "s3_region": REGION,
            "s3_access_key_id": KEY_ID,
            "s3_secret_access_key": SECRET,
        }

    @property
    def variables(self) -> dict[str, str]:
        """For a child's environment, and deltalake's storage_options."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_ALLOW_HTTP": "true",
        }

    def put(self, key: str, data: bytes) -> None:
        with self.files.open_output_stream(f"{self.name}/{key}", compression=None) as out:
            out.write(data)

    def get(self, key: str) -> bytes:
        with self.files.open_input_file(f"{self.name}/{key}") as file:
            return bytes(file.read())

    def upload(self, folder: Path, prefix: str) -> None:
        """Copies a local folder's files."""
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())

    def keys(self) -> list[str]:
        found = self.files.get_file_info(pyarrow.fs.FileSelector(self.name, recursive=True))
        return sorted(info.path.removeprefix(f"{self.name}/") for info in found if info.is_file)


class Minio:
    def __init__(self, port: int) -> None:
        self.port = port
        self.endpoint = f"http://127.0.0.1:{port}"
        self._numbers = itertools.count()
        self._files = pyarrow.fs.S3FileSystem(
            access_key=KEY_ID,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            allow_delayed_open=True,
        )

    def new_bucket(self) -> Bucket:
        name = f"bucket-{next(self._numbers)}"
        self._files.create_dir(name)
        return Bucket(name, self.endpoint, self._files)

    def is_ready(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self.endpoint}/minio/health/cluster", timeout=5):
                return True
        except (urllib.error.URLError, OSError):
            return False


@contextmanager
def run_minio(folder: Path) -> Iterator[Minio]:
    """An S3 server that keeps its objects in the folder."""
    isolate_environment()
    server = Minio(free_port())
    variables = {
        "MINIO_ROOT_USER": KEY_ID,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_SITE_REGION": REGION,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_API_ODIRECT": "off",
        # Its default depends on the machine's memory, and may be a handful.
        "MINIO_API_REQUESTS_MAX": "1000",
        "HOME": str(folder),
    }
    command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{server.port}", "objects"]
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not server.is_ready():
            if process.poll() is not None:
                raise RuntimeError(f"minio has ended with status {process.returncode}")
            time.sleep(0.05)
        yield server
    finally:
        process.kill()
        process.wait()
