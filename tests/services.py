"""Other people's programs, each started for a test on a loopback port of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from costlab.paths import ROOT

# Debian keeps its servers off an ordinary user's PATH.
SERVER_FOLDERS = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]


def program(*names):
    folders = os.pathsep.join([os.environ["PATH"], *SERVER_FOLDERS])
    for name in names:
        if path := shutil.which(name, path=folders):
            return path
    stop = pytest.fail if os.environ.get("COSTLAB_REQUIRE_PROGRAMS") else pytest.skip
    return stop(f"These tests need {names[0]} on PATH, and there is none")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return result


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(command, port, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet, **options) as process:
        try:
            eventually(lambda: _listens(port))
            yield
        finally:
            process.send_signal(signal.SIGINT)


@contextmanager
def redis(port):
    with _running(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""], port
    ):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def postgresql():
    binaries, port = Path(program("initdb")).resolve().parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(folder, options.setdefault("user", "postgres"))
        create = ["--auth=trust", "--username=lab", "--encoding=UTF8", "--no-sync", "data"]
        subprocess.run([binaries / "initdb", *create], check=True, capture_output=True, **options)
        place = ["-h", "127.0.0.1", "-p", str(port)]
        with _running([binaries / "postgres", "-D", "data", "-k", "", *place], port, **options):
            ready = [binaries / "pg_isready", "--quiet", "--username=lab", *place]
            eventually(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgresql://lab@127.0.0.1:{port}/postgres"


@contextmanager
def tls_proxy(folder, port, upstream_port):
    """nginx with the configuration from the docs. Yields its certificate."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([program("openssl"), *request, *subject], check=True, capture_output=True)
    text = (ROOT / "docs/hosting.md").read_text().partition("```nginx")[2].partition("```")[0]
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    for documented, here in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/lab.example.org": folder,
        "127.0.0.1:8000": f"127.0.0.1:{upstream_port}",
        "http {": "http { access_log off;" + "".join(f"{n}_temp_path {n};" for n in temporary),
    }.items():
        assert documented in text
        text = text.replace(documented, str(here))
    (folder / "nginx.conf").write_text(f"daemon off; master_process off; pid pid;\n{text}")
    with _running([program("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"], port):
        yield certificate


@contextmanager
def llama_server(model):
    """With one slot and no spare cache, so that a call can reuse only what the last one left."""
    port = free_port()
    command = [program("llama-server"), "--model", model, "--host", "127.0.0.1", "--port", port]
    with _running([*command, "--parallel", 1, "--ctx-size", 8192, "--cache-ram", 0], port):
        url = f"http://127.0.0.1:{port}"
        eventually(lambda: httpx.get(f"{url}/health", trust_env=False).is_success, 60)
        yield url
