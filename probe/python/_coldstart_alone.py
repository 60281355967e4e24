"""What the probe does for itself where no coldstart watches the process, as in a container."""

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _coldstart_probe import Trace

STDERR = "/dev/stderr"
# A pipe takes so many bytes in one piece.
ATOMIC_WRITE = 4096
QUIET_NS = 1_000_000_000
LONGEST_START_NS = 120_000_000_000
LISTENING = b"0A"
MAIN_COUNTERS = "/proc/self/schedstat"

# Bound now, since gevent and freezegun replace them.
now, sleep, write, open_file = time.perf_counter_ns, time.sleep, os.write, open
deadline = now() + LONGEST_START_NS
has_listened = False


def write_to_log(lines: bytes) -> None:
    """Through the descriptor, since a log's pipe or socket cannot always be opened again."""
    done = 0
    while done < len(lines):
        end = lines.rfind(b"\n", done, done + ATOMIC_WRITE) + 1 or done + ATOMIC_WRITE
        try:
            done += write(2, lines[done:end])
        except BlockingIOError:
            sleep(0.001)


def tell_births(trace: "Trace") -> None:
    """A script that replaced itself with Python was the same process. Only Linux tells."""
    try:
        for key, pid in (("bornAt", "self"), ("parentBornAt", os.getppid())):
            with open_file(f"/proc/{pid}/stat", "rb") as file:
                ticks = int(file.read().rpartition(b")")[2].split()[19])
            age = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - ticks * 1_000_000_000 // os.sysconf("SC_CLK_TCK")
            trace.say("fact", key, now() - age)
    except (OSError, ValueError, IndexError, AttributeError):
        pass


def tell_count(trace: "Trace") -> None:
    """So that a reader notices a log that has dropped lines."""
    trace.say("count", trace.written + len(trace.lines))


def is_listening() -> bool:
    """On a TCP port. Only Linux tells."""
    sockets = set()
    for name in os.listdir("/proc/self/fd") if os.path.isdir("/proc/self/fd") else ():
        try:
            kind, _, inode = os.readlink(f"/proc/self/fd/{name}").partition(":")
        except OSError:
            continue
        if kind == "socket":
            sockets.add(inode.strip("[]").encode())
    for table in ("/proc/net/tcp", "/proc/net/tcp6") if sockets else ():
        if os.path.exists(table):
            with open_file(table, "rb") as file:
                if any(row[3] == LISTENING and row[9] in sockets for row in map(bytes.split, file)):
                    return True
    return False


def look(trace: "Trace") -> bool:
    """Says when the process first listens. Returns whether its start is over, and all is said."""
    global has_listened
    at = now()
    if not has_listened and is_listening():
        has_listened = True
        tell_count(trace)
        trace.lines.append((at, trace.main_writer, "listen"))
        trace.next_reading = at
        if os.path.exists(MAIN_COUNTERS):
            with open_file(MAIN_COUNTERS, "rb") as file:
                cpu, queued = map(int, file.read().split()[:2])
            trace.lines.append((at, trace.main_writer, "usage", cpu, queued, time.process_time_ns()))
    # The counters are read at imports, so their time tells when the last one was.
    is_over = at > deadline or (has_listened and trace.depth <= 0 and at > trace.next_reading + QUIET_NS)
    if is_over:
        tell_count(trace)
        trace.say("done")
    return is_over
