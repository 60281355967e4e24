"""Writes a trace of a Python's imports, collections and stacks. src/runtime/modules/trace_file.rs has its format.

It imports only what is built into the interpreter, so that no import of the program's is done for it.
"""

import _thread
import atexit
import faulthandler
import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

FOLDER = os.environ["COLDSTART_TRACES"]
FINISH = os.path.join(FOLDER, "finish")
# It exists while coldstart sends a request.
REQUEST_FILE = os.environ.get("COLDSTART_REQUEST_FILE", "")
STACK_SIGNAL = "SIGURG"
# Counters cost more than a small import does, so they are read no more often than this.
READING_EVERY_NS = 10_000_000
LIGHT_INTERVAL = 0.02
MOST_PAUSES = 50_000
DEEPEST_STACK = 128
# In place of a module's file.
NOT_FOUND, NO_FILE = "!", "-"

# Bound now, since gevent and freezegun replace them.
now, thread_time, process_time = time.monotonic_ns, time.thread_time_ns, time.process_time_ns
get_ident, start_thread, new_lock = _thread.get_ident, _thread.start_new_thread, _thread.allocate_lock
get_frame, attribute = sys._getframe, object.__getattribute__
open_file, read, write, close, access = os.open, os.read, os.write, os.close, os.access


def frame_field(frame: "FrameType", line: "int | None") -> str:
    code = frame.f_code
    return f"{line or 0} {code.co_name.replace(' ', '')} {code.co_filename}"


def text_of(lines: "list[tuple[object, ...]]") -> str:
    """Many lines at once take a fraction of the time that each would between two imports, with cold caches."""
    text = "\1".join(["\0".join(map(str, fields)) for fields in lines])
    return text.replace("\t", " ").replace("\n", " ").replace("\0", "\t").replace("\1", "\n") + "\n"


def queued() -> int:
    """How long this thread has waited for a processor. Only Linux tells."""
    try:
        file = open_file("/proc/thread-self/schedstat", os.O_RDONLY)
    except OSError:
        return -1
    try:
        return int(read(file, 100).split()[1])
    except (OSError, ValueError, IndexError):
        return -1
    finally:
        close(file)


class Trace:
    """Its file is opened for each write: a daemon closes all descriptors, and their numbers are used again."""

    def __init__(self) -> None:
        self.is_on = True
        self.lines: list[tuple[object, ...]] = []
        self.pauses = self.pause_began = self.depth = 0
        self.sampler: Sampler | None = None
        self.begin_process()

    def begin_process(self) -> None:
        self.pid = os.getpid()
        self.path = os.path.join(FOLDER, f"python-{self.pid}")
        self.main = get_ident()
        self.writing = new_lock()
        self.next_reading = at = now()
        # Its thread has either run or waited for a processor ever since it began.
        start = at - thread_time() - max(queued(), 0)
        self.lines = [("process", at, self.pid, start)]

    def fact(self, key: str, value: object) -> None:
        self.lines.append(("fact", key, value))

    def thread(self) -> int:
        ident = get_ident()
        return 0 if ident == self.main else ident

    def read_counters(self) -> None:
        cpu, waited, of_all = thread_time(), queued(), process_time()
        at = now()
        self.next_reading = at + READING_EVERY_NS
        self.lines.append(("usage", at, cpu, waited, of_all))

    def flush(self) -> None:
        # A signal handler may import in the middle of a write.
        if not self.lines or not self.writing.acquire(False):
            return
        try:
            count = len(self.lines)
            text = text_of(self.lines[:count]).encode("utf-8", "replace")
            del self.lines[:count]
            file = open_file(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            try:
                write(file, text)
            finally:
                close(file)
        except OSError:
            self.is_on = False
        finally:
            self.writing.release()

    def collecting(self, phase: str, _: object) -> None:
        if phase == "start":
            self.pause_began = now()
        elif self.is_on and self.pauses < MOST_PAUSES:
            self.pauses += 1
            is_ours = self.sampler and self.sampler.ident == get_ident()
            self.lines.append(("pause", self.pause_began, 0 if is_ours else self.thread(), now()))

    def sample(self) -> None:
        try:
            self.sampler = Sampler(self)
        except RuntimeError:
            self.flush()

    def stop_sampling(self) -> None:
        sampler, self.sampler = self.sampler, None
        if sampler:
            sampler.stop()

    def before_fork(self) -> None:
        """Python warns of a fork beside a thread, so the sampler ends here, and the next import starts it again."""
        if self.is_on:
            self.stop_sampling()
            if not self.thread():
                self.read_counters()
            self.flush()

    def in_child(self) -> None:
        if self.is_on:
            parent = self.pid
            self.begin_process()
            self.lines.append(("fork", parent))
            self.flush()
            if REQUEST_FILE:
                self.sample()

    def at_exit(self) -> None:
        if not self.is_on:
            return
        self.stop_sampling()
        self.read_counters()
        self.lines.append(("done", now()))
        try:
            self.tell_of(getattr(sys, "last_value", None))
        finally:
            self.flush()
            self.is_on = False

    def tell_of(self, error: "BaseException | None") -> None:
        """An exception that nothing caught, with its causes, and where the first of them was raised."""
        chain: list[BaseException] = []
        while error is not None and len(chain) < 10:
            chain.append(error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        for error in chain:
            try:
                message = str(error).replace("\0", " ").replace("\1", " ")
            except Exception:
                message = ""
            self.lines.append(("exception", f"{type(error).__name__}{message and ': '}{message}"))
        frames: list[str] = []
        for error in chain:
            entry = error.__traceback__
            while entry:
                frames.append(frame_field(entry.tb_frame, entry.tb_lineno))
                entry = entry.tb_next
        if frames:
            self.lines.append(("thrown", *reversed(frames)))


class Sampler:
    """A thread that `threading` does not know of. It also writes what the trace has kept back."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.go_on, self.running = new_lock(), new_lock()
        self.go_on.acquire()
        self.running.acquire()
        self.task = ""
        self.idle: dict[int, object] = {}
        self.ident = start_thread(self.run, ())

    def stop(self) -> None:
        self.go_on.release()
        self.running.acquire(timeout=1)
        # The system's thread outlives its last line of Python by a moment.
        deadline = now() + 20_000_000
        while self.task and access(self.task, os.F_OK) and now() < deadline:
            pass

    def run(self) -> None:
        trace = self.trace
        try:
            self.task = f"/proc/self/task/{_thread.get_native_id()}"
            # A signal for the program must wake one of its own threads.
            if hasattr(signals, "pthread_sigmask"):
                signals.pthread_sigmask(signals.SIG_BLOCK, signals.valid_signals())
            clock = time.pthread_getcpuclockid(trace.main) if hasattr(time, "pthread_getcpuclockid") else None
            while trace.is_on and not self.go_on.acquire(timeout=INTERVAL or LIGHT_INTERVAL):
                if REQUEST_FILE and self.is_in_request():
                    self.take_busiest()
                elif INTERVAL:
                    cpu = -1 if clock is None else time.clock_gettime_ns(clock)
                    trace.lines.append(("sample", now(), cpu, *stack_of(sys._current_frames().get(trace.main))))
                trace.flush()
                if access(FINISH, os.F_OK):
                    trace.is_on = False
        except Exception:
            trace.flush()
        finally:
            self.running.release()

    def is_in_request(self) -> bool:
        """Says that it watches, or else notes where each thread stands without a request."""
        try:
            file = open_file(REQUEST_FILE, os.O_WRONLY)
        except OSError:
            self.idle = {ident: (it.f_code, it.f_lasti) for ident, it in sys._current_frames().items()}
            return False
        try:
            if not os.fstat(file).st_size:
                write(file, b"\n")
        finally:
            close(file)
        return True

    def take_busiest(self) -> None:
        """Any thread may answer. It has the deepest of the stacks that have changed."""
        frames = sys._current_frames().items() if INTERVAL else ()
        stacks = [stack_of(it, True) for ident, it in frames if self.idle.get(ident) != (it.f_code, it.f_lasti)]
        if any(stacks):
            self.trace.lines.append(("sample", now(), -1, *max(stacks, key=len)))


def stack_of(frame: "FrameType | None", is_whole: bool = False) -> "list[str]":
    """Inside an import, the frames around it are those of the steps around it."""
    fields: list[str] = []
    while frame and len(fields) < DEEPEST_STACK and (is_whole or frame.f_code.co_name != "_find_and_load"):
        if frame.f_globals is not globals():
            fields.append(frame_field(frame, frame.f_lineno))
        frame = frame.f_back
    return fields


def traced(manager: "Any") -> "Any":
    """Each import holds its module's lock. To time it there puts no frame into the program's stacks.

    The two methods are most of what the probe costs, so they call little.
    """
    enter, leave = manager.__enter__, manager.__exit__

    class Traced(manager):  # type: ignore[misc]
        is_step = False

        def __enter__(self) -> object:
            if trace.is_on and self._name not in sys.modules:
                self.is_step = True
                frame: FrameType | None = get_frame(1)
                while frame and frame.f_globals.get("__name__") in IMPORTLIB:
                    frame = frame.f_back
                at, thread = now(), get_ident()
                if thread == trace.main:
                    thread = 0
                    trace.depth += 1
                trace.lines.append(("begin", at, thread, self._name, frame.f_code.co_filename if frame else ""))
                if at > trace.next_reading and not thread:
                    trace.read_counters()
                if not trace.sampler:
                    trace.flush()
                    trace.sample()
            return enter(self)

        def __exit__(self, kind: object, error: object, traceback: object) -> object:
            try:
                if self.is_step and trace.is_on:
                    at, thread = now(), get_ident()
                    if thread == trace.main:
                        thread = 0
                        trace.depth -= 1
                    try:
                        # A lazy module would load itself for any attribute.
                        file = attribute(sys.modules[self._name], "__dict__").get("__file__") or NO_FILE
                    except (KeyError, AttributeError):
                        file = NO_FILE
                    trace.lines.append(("end", at, thread, NOT_FOUND if kind else file))
                    if at > trace.next_reading and not thread:
                        trace.read_counters()
                    # What follows the last import may be os._exit.
                    if thread or trace.depth <= 0:
                        trace.flush()
            finally:
                leave(self, kind, error, traceback)
            return None

    return Traced


def interval() -> float:
    """In seconds, or 0 for no samples."""
    if "COLDSTART_WHY" in os.environ:
        return float(os.environ.get("COLDSTART_WHY_INTERVAL", "20ms").removesuffix("ms")) / 1000
    return 0 if "COLDSTART_NO_SAMPLING" in os.environ else LIGHT_INTERVAL


IMPORTLIB = {"importlib", "importlib._bootstrap", "_frozen_importlib", "importlib._bootstrap_external"}
INTERVAL = interval()
signals: "Any" = __import__("_signal")

trace = Trace()
trace.fact("version", "{}.{}.{}".format(*sys.version_info))
trace.fact("folder", os.getcwd())
trace.fact("stdlib", os.path.dirname(os.__file__))
trace.fact("cacheTag", sys.implementation.cache_tag)
trace.fact("cachePrefix", sys.pycache_prefix or "")
trace.fact("optimize", sys.flags.optimize)
trace.fact("preloaded", " ".join(sys.modules))
trace.fact("intervalNs", int(INTERVAL * 1e9))
if hasattr(signals, STACK_SIGNAL) and signals.getsignal(getattr(signals, STACK_SIGNAL)) == signals.SIG_DFL:
    faulthandler.register(getattr(signals, STACK_SIGNAL), file=2)
trace.read_counters()
trace.flush()

bootstrap = sys.modules["_frozen_importlib"]
for name in ("_ModuleLockManager", "_HierarchicalLockManager"):
    if hasattr(bootstrap, name):
        setattr(bootstrap, name, traced(getattr(bootstrap, name)))
gc.callbacks.append(trace.collecting)
atexit.register(trace.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=trace.before_fork, after_in_child=trace.in_child)
