"""What the programs talk to, on the loopback address: a stub of a service, and a PostgreSQL of their own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Stub(BaseHTTPRequestHandler):
    """Answers `GET /N` after N milliseconds."""

    def do_GET(self) -> None:
        time.sleep(int(self.path[1:]) / 1000)
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, format: str, *args: object) -> None:
        pass


def serve_stub() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Stub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["STUB"] = f"http://127.0.0.1:{server.server_port}"


def postgres_tool(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which(name) or max(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None)
    if found is None:
        raise SystemExit(f"{name} is not here: install PostgreSQL, which is the package postgresql on Debian")
    return found


@contextmanager
def postgres() -> Iterator[None]:
    """Its port is another each time, as a test container's is."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    os.environ.update(PGHOST="127.0.0.1", PGPORT=str(port), PGUSER="shop", PGDATABASE="shop")
    # PostgreSQL does not run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        create = [postgres_tool("initdb"), "--auth=trust", "--username=shop", "--encoding=UTF8", "--no-sync", data]
        subprocess.run(create, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)
        serve = [postgres_tool("postgres"), "-D", data, "-h", "127.0.0.1", "-k", "", "-c", "log_min_messages=panic"]
        with subprocess.Popen(serve, user=user, cwd=data) as server:
            try:
                while subprocess.run([postgres_tool("pg_isready"), "--quiet"], check=False).returncode != 0:
                    if server.poll() is not None:
                        raise RuntimeError("PostgreSQL did not start")
                    time.sleep(0.1)
                yield
            finally:
                server.send_signal(signal.SIGINT)


def empty_database() -> None:
    commands = ["set client_min_messages = error", "drop database if exists shop with (force)", "create database shop"]
    psql = [postgres_tool("psql"), "--quiet", "--no-psqlrc", "--dbname=postgres"]
    subprocess.run([*psql, *(f"--command={it}" for it in commands)], check=True)
