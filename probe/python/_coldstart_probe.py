"""Writes a Python's imports, collections and stacks as event lines. docs/formats.md has their format.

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
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from _coldstart_sampler import Sampler

EVENTS = os.path.abspath(os.environ["COLDSTART_EVENTS"])
# It exists once the start is over. Without coldstart around, as in a container, none is named.
FINISH = os.environ.get("COLDSTART_FINISH_REQUEST", "")
STACK_SIGNAL = "SIGURG"
# Counters cost more than a small import does, so they are read no more often than this.
READING_EVERY_NS = 10_000_000
# Each system call of the sampler's takes the GIL from the program once more, so a thread that imports writes its own lines.
WRITING_EVERY_NS = 20_000_000
# A thread that has wanted a processor for this share of some time is not asked whether it waits.
SURELY_BUSY = 0.9
MOST_PAUSES = 50_000
MOST_HELD = 100_000
# Windows would translate the ends of lines.
APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
MARKER = "@coldstart/1 "

# Bound now, since gevent and freezegun replace them. On Windows `monotonic` has had ticks of 16 ms.
now, wall, thread_time, process_time = time.perf_counter_ns, time.time_ns, time.thread_time_ns, time.process_time_ns
get_ident, new_lock = _thread.get_ident, _thread.allocate_lock
get_native_id = getattr(_thread, "get_native_id", get_ident)
get_frame, attribute = sys._getframe, object.__getattribute__
open_file, read, write, close = os.open, os.read, os.write, os.close


def part(name: str) -> "Any":
    """A part of the probe that few starts need, and that the others need not compile. It is no import of the program's."""
    path = os.path.join(os.path.dirname(__file__), f"_coldstart_{name}.py")
    module = type(sys)(name)
    sys.modules["_frozen_importlib_external"].SourceFileLoader(name, path).exec_module(module)
    return module


def text_of(lines: "list[tuple[object, ...]]") -> str:
    """Many lines at once take a fraction of the time that each would between two imports, with cold caches."""
    text = "\1".join(["\0".join(map(str, fields)) for fields in lines])
    text = text.replace("\\", "\\\\").replace(" ", "\\s").replace("\n", "\\n").replace("\r", "\\r")
    return MARKER + text.replace("\0", " ").replace("\1", "\n" + MARKER) + "\n"


def from_proc(path: str) -> bytes:
    """The beginning of a file that only Linux has, or nothing."""
    try:
        file = open_file("/proc/" + path, os.O_RDONLY)
        try:
            return read(file, 100)
        finally:
            close(file)
    except Exception:
        return b""


def queued() -> int:
    """How long this thread has waited for a processor."""
    try:
        return int(from_proc("thread-self/schedstat").split()[1])
    except (ValueError, IndexError):
        return -1


class Trace:
    """Its file is opened for each write: a daemon closes all descriptors, and their numbers are used again."""

    def __init__(self) -> None:
        self.is_on = self.may_have_thread = True
        self.has_interpreters = self.is_on_probation = self.has_told_exit = False
        self.lines: list[tuple[object, ...]] = []
        self.pauses = self.pause_began = self.depth = self.flushed = 0
        self.close_samples = 0
        self.calls: Any = None
        self.sampler: Sampler | None = None
        # It is set while `site` runs its `.pth` files.
        self.hook_of: Callable[[FrameType], str] | None = None
        self.begin_process()

    def begin_process(self) -> None:
        self.pid = os.getpid()
        self.main = get_ident()
        self.main_task = f"self/task/{get_native_id()}/"
        self.strands: Any = None
        # The two fields that say who writes.
        self.main_writer = f"{self.pid}\0probe:main"
        self.written = 0
        self.frames: dict[tuple[str, str, int | None], int] = {}
        self.writing = new_lock()
        self.next_reading = at = now()
        # As of the last reading: how long it had wanted a processor, and whether it did since the one before.
        self.last_read, self.wanted, self.was_busy = at, 0, False
        # Its thread has either run or waited for a processor ever since it began.
        start = at - thread_time() - max(queued(), 0)
        self.lines = [(at, self.main_writer, "process", start)]
        self.lines.append((now(), self.main_writer, "clock", wall(), now()))

    def say(self, *fields: object) -> None:
        self.lines.append((now(), self.main_writer, *fields))

    def writer(self) -> str:
        ident = get_ident()
        return self.main_writer if ident == self.main else f"{self.pid}\0probe:{ident}"

    def read_counters(self) -> None:
        cpu, waited, of_all = thread_time(), queued(), process_time()
        at = now()
        self.was_busy = cpu + waited - self.wanted > (at - self.last_read) * SURELY_BUSY
        self.last_read, self.wanted, self.next_reading = at, cpu + waited, at + READING_EVERY_NS
        self.lines.append((at, self.main_writer, "usage", cpu, waited, of_all))
        if at > self.flushed + WRITING_EVERY_NS:
            self.flush()

    def flush(self) -> None:
        # A signal handler may import in the middle of a write.
        if not self.lines or not self.writing.acquire(False):
            return
        try:
            self.flushed = now()
            if alone and EVENTS == alone.STDERR:
                alone.write_to_log(self.take_text())
                return
            file = self.open()
            try:
                write(file, self.take_text())
            finally:
                close(file)
        except Exception:
            # A program that has run out of descriptors may get some back. One with an audit hook may raise anything.
            self.is_on &= len(self.lines) < MOST_HELD
        finally:
            self.writing.release()

    def open(self) -> int:
        return open_file(EVENTS, APPEND, 0o666)

    def take_text(self) -> bytes:
        count = len(self.lines)
        text = text_of(self.lines[:count]).encode("utf-8", "replace")
        del self.lines[:count]
        self.written += count
        return text

    def collecting(self, phase: str, _: object) -> None:
        if phase == "start":
            self.pause_began = now()
        elif self.is_on and self.pauses < MOST_PAUSES:
            self.pauses += 1
            is_ours = self.sampler and self.sampler.ident == get_ident()
            self.lines.append((self.pause_began, self.main_writer if is_ours else self.writer(), "pause", now()))

    def sample(self) -> None:
        try:
            self.sampler = sampling.Sampler(self) if self.may_have_thread else None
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
            if get_ident() == self.main:
                self.read_counters()
            if alone:
                alone.look(self)
            self.flush()

    def in_child(self) -> None:
        if self.is_on:
            parent = self.pid
            self.begin_process()
            self.say("fork", parent)
            self.flush()
            if sampling.request or alone:
                self.sample()

    def at_exit(self) -> None:
        if self.is_on:
            self.stop_sampling()
            self.read_counters()
            if alone:
                alone.tell_count(self)
            self.say("exit")
        elif not self.is_on_probation or os.getpid() != self.pid:
            return
        try:
            if getattr(sys, "last_value", None) is not None:
                part("failure").tell_of(self, sys.last_value, with_messages=not alone)
        except Exception:
            pass
        finally:
            self.flush()
            self.is_on = False

    def exits_with(self, error: "Any") -> None:
        """Python keeps no trace of `sys.exit`, so the innermost import that it ends tells where that was called."""
        try:
            if getattr(error, "code", None) and not self.has_told_exit:
                self.has_told_exit = True
                part("failure").tell_stack(self, [error])
        except Exception:
            pass

    def ids_of(self, stack: "list[tuple[str, str, int | None]]") -> "list[int]":
        """The outermost first."""
        for frame in stack:
            if frame not in self.frames:
                self.frames[frame] = len(self.frames)
                self.say("frame", self.frames[frame], f"{frame[0]}({frame[1]}:{frame[2] or 0})")
        return [self.frames[frame] for frame in reversed(stack)]

    def add_sample(self, cpu: int, stack: "list[tuple[str, str, int | None]]", state: str = "-", at: int = 0) -> None:
        self.lines.append((at or now(), self.main_writer, "sample", state, cpu, "-", 0, *self.ids_of(stack)))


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
                at, is_main = now(), get_ident() == trace.main
                trace.depth += is_main
                writer = trace.main_writer if is_main else trace.writer()
                importer = frame.f_code.co_filename if frame else ""
                if trace.hook_of and frame:
                    # That is what `site` turns to after the `.pth` files.
                    if self._name == "sitecustomize":
                        trace.hook_of = None
                    else:
                        importer = trace.hook_of(frame) + "\0early"
                trace.lines.append((at, writer, "load", self._name, importer))
                if at > trace.next_reading and is_main:
                    trace.read_counters()
                if not trace.sampler:
                    trace.flush()
                    trace.sample()
            return enter(self)

        def __exit__(self, kind: object, error: object, traceback: object) -> object:
            try:
                if self.is_step and trace.is_on:
                    at, is_main = now(), get_ident() == trace.main
                    trace.depth -= is_main
                    writer = trace.main_writer if is_main else trace.writer()
                    try:
                        # A lazy module would load itself for any attribute.
                        file = attribute(sys.modules[self._name], "__dict__").get("__file__") or ""
                    except (KeyError, AttributeError):
                        file = ""
                    trace.lines.append((at, writer, "threw") if kind else (at, writer, "loaded", file))
                    if at > trace.next_reading and is_main:
                        trace.read_counters()
                    if kind is SystemExit and is_main:
                        trace.exits_with(error)
                    elif self._name == "ctypes":
                        guard_ctypes()
                    elif self._name in CALLING:
                        hear_calls(self._name)
                    # What follows the last import may be os._exit.
                    if not is_main or trace.depth <= 0:
                        trace.flush()
            finally:
                leave(self, kind, error, traceback)
            return None

    return Traced


def guarded(name: str) -> "Any":
    """One of the calls by which a process confines itself."""
    call = getattr(os, name)

    def guard(*args: object, **named: object) -> object:
        prepare_for(name)
        try:
            return call(*args, **named)
        except BaseException as error:
            error.__traceback__ = None
            raise

    return guard


class Lookup:
    """Notices that such a call is looked up in a C library, and leaves the lookup to ctypes."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, library: object, _: object) -> None:
        if library is not None:
            prepare_for(self.name)
        raise AttributeError(self.name)


def guard_ctypes() -> None:
    library = getattr(sys.modules.get("ctypes"), "CDLL", None)
    for name in (*CONFINING, "syscall") if library else ():
        setattr(library, name, Lookup(name))


def hear_calls(name: str) -> None:
    try:
        module = sys.modules[name]
        trace.calls = trace.calls or part("calls")
        trace.calls.listen(module, trace, callers, lambda: get_ident() == trace.main)
    except Exception:
        pass


def callers(depth: int) -> "Any":
    return sampling.stack_of(get_frame(depth + 1))


def prepare_for(call: str) -> None:
    """Linux gives no new namespace to a process with threads, and in a new root the trace's path leads nowhere."""
    if call == "chroot":
        try:
            part("chroot").keep_file(trace)
        except Exception:
            pass
    else:
        trace.may_have_thread = False
        trace.stop_sampling()


IMPORTLIB = {"importlib", "importlib._bootstrap", "_frozen_importlib", "importlib._bootstrap_external"}
CALLING = {"socket", "gevent._socket3", "http.client"}
CONFINING = ("unshare", "setns", "chroot")
signals: "Any" = __import__("_signal")
alone: "Any" = None if FINISH else __import__("_coldstart_alone")
sampling: "Any" = __import__("_coldstart_sampler")

# A gate gives this folder to a program that may write no bytecode. None of the program's is written to, even under -B.
if (sys.pycache_prefix or "").endswith("coldstart-bytecode"):
    sys.dont_write_bytecode = False

trace = Trace()
trace.say("fact", "runtime", "python")
trace.say("fact", "version", "{}.{}.{}".format(*sys.version_info))
trace.say("fact", "parent", os.getppid())
trace.say("fact", "folder", os.getcwd())
trace.say("fact", "stdlib", os.path.dirname(os.__file__))
trace.say("fact", "cacheTag", sys.implementation.cache_tag)
trace.say("fact", "cachePrefix", sys.pycache_prefix or "")
trace.say("fact", "optimize", sys.flags.optimize)
trace.say("fact", "preloaded", "\0".join(sys.modules))
trace.say("fact", "hearsCalls", "true")
trace.say("fact", "why.intervalNs", int(sampling.INTERVAL * 1e9))
trace.say("fact", "why.light", "false" if "COLDSTART_WHY" in os.environ else "true")
if alone:
    alone.tell_births(trace)
elif hasattr(signals, STACK_SIGNAL) and signals.getsignal(getattr(signals, STACK_SIGNAL)) == signals.SIG_DFL:
    faulthandler.register(getattr(signals, STACK_SIGNAL), file=2)
trace.read_counters()
trace.flush()

bootstrap = sys.modules["_frozen_importlib"]
for name in ("_ModuleLockManager", "_HierarchicalLockManager"):
    if hasattr(bootstrap, name):
        setattr(bootstrap, name, traced(getattr(bootstrap, name)))
for name in CONFINING:
    if hasattr(os, name):
        setattr(os, name, guarded(name))
guard_ctypes()
for name in CALLING.intersection(sys.modules):
    hear_calls(name)
gc.callbacks.append(trace.collecting)
atexit.register(trace.at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=trace.before_fork, after_in_child=trace.in_child)
