"""Starts a program without coldstart, and measures it from `/proc` and from the witness of its runtime."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from checkouts import Checkout, shell
from corpus import HERE

INTERVAL = 0.005
TIME_OUT = 600
# Threads of HotSpot, as the kernel shortens their names. The start stands still for the second kind.
BESIDE = re.compile(r"C[12] CompilerThre|G1 |Sweeper")
PAUSING = re.compile(r"GC Thread|VM Thread")
GONE = (FileNotFoundError, ProcessLookupError)


@dataclass
class Start:
    # Of all its processes, without compiler and collector threads.
    cpu_ms: float = 0
    # While none of its threads wanted a processor.
    wait_ms: float = 0
    # The peak of its largest process.
    memory_bytes: int = 0
    allocated_bytes: int = 0
    classes: int = 0
    module_ms: dict[str, float] = field(default_factory=dict)


def witnesses(home: Path) -> dict[str, str]:
    """The variables that bring each witness into its runtime."""
    folder = home / "witness"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "witness", folder)
    shell(
        "mv witness.py sitecustomize.py; echo 'Premain-Class: Witness' > manifest; javac Witness.java;"
        "jar --create --file witness.jar --manifest manifest Witness.class",
        folder,
    )
    return {
        "JDK_JAVA_OPTIONS": f'"-javaagent:{folder}/witness.jar"',
        "PYTHONPATH": str(folder),
        "NODE_OPTIONS": f'--require "{folder}/witness.cjs"',
        "GODEBUG": "inittrace=1",
        "LOGGING_LEVEL_ORG_SPRINGFRAMEWORK_BOOT_AVAILABILITY": "debug",
    }


def proc(path: str) -> str:
    with open(f"/proc/{path}", "rb", buffering=0) as file:
        return file.read().decode(errors="replace")


def stat(path: str) -> tuple[str, list[str]]:
    """The name, and the fields of proc_pid_stat(5) from the third on."""
    head, _, rest = proc(f"{path}/stat").rpartition(") ")
    return head.partition("(")[2], rest.split()


class Tree:
    def __init__(self, root: int) -> None:
        self.root = root
        self.processes = [root]
        self.peak_bytes = 0
        # By thread, since one may end before the start does.
        self.left_out_ns: dict[str, int] = {}

    def look(self) -> bool:
        """Whether it wants a processor. So it does if a thread has just ended."""
        is_running, self.processes = False, [self.root]
        for pid in self.processes:
            try:
                for thread in os.listdir(f"/proc/{pid}/task"):
                    task = f"{pid}/task/{thread}"
                    name, fields = stat(task)
                    self.peak_bytes = max(self.peak_bytes, int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))
                    is_running |= fields[0] == "R" and not BESIDE.match(name)
                    if BESIDE.match(name) or PAUSING.match(name):
                        self.left_out_ns[thread] = int(proc(f"{task}/schedstat").split()[0])
                    else:
                        self.processes += map(int, proc(f"{task}/children").split())
            except GONE:
                is_running = True
        return is_running

    def listens(self) -> bool:
        held = set()
        for file in os.listdir(f"/proc/{self.root}/fd"):
            with suppress(*GONE):
                held.add(os.readlink(f"/proc/{self.root}/fd/{file}"))
        if not any(it.startswith("socket:") for it in held):
            return False
        rows = (line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines())
        return any(row[3] == "0A" and f"socket:[{row[9]}]" in held for row in rows)

    def cpu_ms(self) -> float:
        nanos = -sum(self.left_out_ns.values())
        for pid in self.processes:
            with suppress(OSError):
                # The clock of a process, as clock_getcpuclockid(3) numbers it, and its children that have ended.
                nanos += time.clock_gettime_ns(~pid << 3 | 2)
                nanos += sum(map(int, stat(str(pid))[1][13:15])) * 10**9 // os.sysconf("SC_CLK_TCK")
        return nanos / 1e6


def watch(process: subprocess.Popen[bytes], ready_line: str, output: Path) -> Start:
    tree, waited = Tree(process.pid), 0.0
    began = last = time.monotonic()
    while process.poll() is None and last < began + TIME_OUT:
        is_running, now = tree.look(), time.monotonic()
        if not is_running:
            if ready_line.encode() in output.read_bytes() if ready_line else tree.listens():
                return Start(tree.cpu_ms(), waited * 1000, tree.peak_bytes)
            waited += now - last
        last = now
        time.sleep(INTERVAL)
    raise RuntimeError(f"{process.args!r} did not become ready:\n{output.read_text()[-3000:]}")


def start(checkout: Checkout, variables: dict[str, str]) -> Start:
    with (
        tempfile.NamedTemporaryFile("a") as log,
        subprocess.Popen(
            checkout.program.command,
            cwd=checkout.folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            measured = watch(process, checkout.program.ready_line, Path(log.name))
            if stat(str(process.pid))[0] == "java":
                process.communicate(timeout=TIME_OUT)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output = Path(log.name).read_text()
    if counts := re.search(r"^counted (\d+) bytes, (\d+) classes", output, re.MULTILINE):
        measured.allocated_bytes, measured.classes = map(int, counts.groups())
    modules: dict[str, float] = defaultdict(float)
    for name, millis in re.findall(r"^init (\S+) @\S+ ms, (\S+) ms clock", output, re.MULTILINE):
        modules[name] += float(millis)
    measured.module_ms = dict(modules)
    return measured
