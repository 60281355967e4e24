"""What `tune` gains for other people's Python and Node programs, timed from outside.

    rewriting.py COLDSTART FOLDER NODE

ROWS is a pattern for the programs' names, and ROUNDS the pairs of starts. With ROUNDS=0 they are only installed.
"""

import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REMEDIES = {"python": "defer-imports,late-gc", "node": "bundle"}
LEDGER = "2020-01-01 open Assets:Cash\n"
REGISTRY = "storage: ./storage\nauth: {htpasswd: {file: ./htpasswd}}\npackages: {'**': {access: $all}}\n"


@dataclass(frozen=True)
class Program:
    runtime: str
    package: str
    version: str
    # A service has PORT in it.
    line: str
    files: tuple[tuple[str, str], ...] = ()
    # One that ships its tests is tuned in its source, as its maintainer would. They need these packages.
    for_tests: str = ""
    # One that was chosen later, for its tests, is in no mean.
    is_counted: bool = True


PROGRAMS = [
    Program("python", "datasette", "0.65.1", "datasette --version"),
    Program("python", "httpie", "3.2.4", "http --version"),
    Program("python", "cookiecutter", "2.6.0", "cookiecutter --version", for_tests="pytest-mock pytest-cov freezegun"),
    Program("python", "twine", "6.1.0", "twine --version", for_tests="pretend pytest-socket build"),
    Program(
        "python",
        "fava",
        "1.30.5",
        "fava --host 127.0.0.1 --port PORT a.beancount",
        (("a.beancount", LEDGER),),
        "pytest",
    ),
    Program("python", "jupyter_server", "2.16.0", "jupyter-server --allow-root --ip 127.0.0.1 --port PORT"),
    Program("python", "litecli", "1.17.1", "litecli --version", for_tests="pytest", is_counted=False),
    Program("node", "eslint", "9", "eslint a.js", (("a.js", "1;\n"), ("eslint.config.js", "module.exports = [{}];\n"))),
    Program("node", "markdownlint-cli", "0.45.0", "markdownlint a.md", (("a.md", "# A\n"),)),
    Program("node", "json-server", "0.17.4", "json-server -H 127.0.0.1 -p PORT a.json", (("a.json", '{"a": []}'),)),
    Program("node", "verdaccio", "6", "verdaccio -c a.yaml -l 127.0.0.1:PORT", (("a.yaml", REGISTRY),)),
]


def shell(script: str, folder: Path) -> str:
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"`{script}` failed in {folder}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def install(program: Program, home: Path) -> None:
    """Its packages are in `home`, and it runs in `project` below that."""
    shutil.rmtree(home, ignore_errors=True)
    (home / "project").mkdir(parents=True)
    for name, text in program.files:
        (home / "project" / name).write_text(text)
    wanted, pip = f"{program.package}=={program.version}", "venv/bin/pip --quiet"
    if program.runtime == "node":
        shell(f"echo {{}} > package.json; npm install --silent esbuild@0.25 {wanted.replace('==', '@')}", home)
    elif program.for_tests:
        shell(f"python3 -m venv venv; {pip} download --no-deps --no-binary {program.package} {wanted}", home)
        shell("tar xf *.tar.gz --strip-components 1 --directory project; git init --quiet project", home)
        shell(f"{pip} install --editable project pytest {program.for_tests}", home)
    else:
        shell(f"python3 -m venv venv; {pip} install {wanted}", home)
    (home / "installed").write_text(repr(program))


def seconds_of(line: str, folder: Path, port: int | None) -> float:
    """Until a command has ended, or a service has answered a request that it has no route for."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    with subprocess.Popen(
        f"exec {line}", shell=True, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        while port and process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(b"GET /none/such/page HTTP/1.0\r\nHost: localhost\r\n\r\n")
                is_answered, took = connection.recv(5) == b"HTTP/", time.perf_counter() - began
                os.killpg(process.pid, signal.SIGKILL)
                if is_answered:
                    return took
            time.sleep(0.003)
    if port or process.returncode != 0:
        raise RuntimeError(f"`{line}` ended with {process.returncode} in {folder}")
    return time.perf_counter() - began


class Trial:
    def __init__(self, program: Program, home: Path) -> None:
        self.program, self.folder = program, home / "project"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1] if "PORT" in program.line else None
        scripts = home / ("node_modules/.bin" if program.runtime == "node" else "venv/bin")
        self.line = f"{scripts}/{program.line.replace('PORT', str(self.port))}"
        self.source = self.folder if program.for_tests else next(home.glob("venv/lib/*/site-packages"), self.folder)

    def tune(self, coldstart: str) -> dict[str, Any]:
        seconds_of(self.line, self.folder, self.port)
        shutil.rmtree(self.folder / "coldstart-tuned", ignore_errors=True)
        began, flags = time.perf_counter(), f"--allow {REMEDIES[self.program.runtime]} -o ../tune.txt -o ../tune.json"
        shell(f"{coldstart} tune {flags} {'--ready-listen' if self.port else ''} -- {self.line}", self.folder)
        tuned: dict[str, Any] = json.loads((self.folder / "../tune.json").read_bytes())
        return tuned | {"seconds": time.perf_counter() - began}

    def switch(self, patch: str | None, flag: str) -> None:
        """Each side has its bytecode before it is timed."""
        if patch:
            files = " ".join(re.findall(r"^\+\+\+ b/(\S+)", Path(patch).read_text(), re.MULTILINE))
            shell(f"GIT_CEILING_DIRECTORIES={self.source.parent} git apply {flag} {patch}", self.source)
            shell(f"{self.folder}/../venv/bin/python -m py_compile {files}", self.source)

    def pair(self, best: dict[str, Any]) -> tuple[float, float]:
        plain = seconds_of(self.line, self.folder, self.port)
        self.switch(best.get("patch"), "")
        try:
            return plain, seconds_of(best["line"], self.folder, self.port)
        finally:
            self.switch(best.get("patch"), "--reverse")

    def failures(self) -> tuple[set[str], str]:
        """Without a network, some tests fail whatever the code is."""
        report = shell("PATH=$PWD/../venv/bin:$PATH pytest -q -rfE -p no:cacheprovider tests || true", self.folder)
        if " passed" not in report.splitlines()[-1]:
            raise RuntimeError(f"no test passes in {self.folder}:\n{report[-3000:]}")
        return set(re.findall(r"^(?:FAILED|ERROR) (\S+)", report, re.MULTILINE)), report.splitlines()[-1]

    def test(self, patch: str | None) -> None:
        before, summary = self.failures()
        self.switch(patch, "")
        try:
            after, patched = self.failures()
        finally:
            self.switch(patch, "--reverse")
        print(f"  its tests: {summary}; with the patch: {patched}; newly failing: {sorted(after - before)}")


def main(coldstart: str, folder: str, node: str) -> None:
    os.environ["PATH"] = f"{Path(node).parent}:{os.environ['PATH']}"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rounds, ratios = int(os.environ.get("ROUNDS", "11")), {runtime: list[float]() for runtime in REMEDIES}
    for program in (it for it in PROGRAMS if re.search(os.environ.get("ROWS", ""), it.package)):
        home = Path(folder, program.package)
        if not (home / "installed").exists() or (home / "installed").read_text() != repr(program):
            install(program, home)
        if not rounds:
            continue
        trial = Trial(program, home)
        tuned = trial.tune(coldstart)
        pairs = [trial.pair(tuned["best"]) for _ in range(rounds)]
        ratio = statistics.median(after / before for before, after in pairs)
        if program.is_counted:
            ratios[program.runtime].append(ratio)
        print(
            f"{program.package}: {statistics.median(it[0] for it in pairs):.2f} s, and {ratio:.2f} of that with",
            f"{tuned['best']['remedies']}, found in {tuned['seconds']:.0f} s",
            flush=True,
        )
        if program.for_tests:
            trial.test(tuned["best"].get("patch"))
    for runtime, own in ratios.items():
        if own:
            print(f"{runtime}: a geometric mean of {statistics.geometric_mean(own):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
