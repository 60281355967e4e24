"""Tells what a start-up thread that waits is waiting for: other threads, and the tasks of an event loop.

Both are strands. It makes no call that lets go of the GIL, so the frames and the tasks that it holds stand still.
"""

import gc
import sys
from _weakref import ref
from time import perf_counter_ns as now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import FrameType
    from typing import Any

    from _coldstart_probe import Trace

    Stack = list[tuple[str, str, int | None]]
    # Its state, its name, the strands that it waits for, and its stack. A thread is its id, and a task is itself.
    Seen = tuple[str, str, list[Any] | None, Stack]

MOST_STRANDS = 256
MOST_AWAITED = 32
DEEPEST_STACK = 128
# A thread that has had less of a processor than this since the last look counts as waiting.
BUSY_SHARE = 0.1
# It waits for an event, a lock or a queue, which do not say who will end that.
ANYONE = None

# By a coroutine's type, its frame and what it awaits.
COROUTINES = {
    "coroutine": ("cr_frame", "cr_await"),
    "async_generator": ("ag_frame", "ag_await"),
    "generator": ("gi_frame", "gi_yieldfrom"),
}
WRAPPERS = {"async_generator_asend", "async_generator_athrow", "coroutine_wrapper", "anext_awaitable"}
# The functions that wait for futures, each with the variable that has them.
AWAITING = {
    ("asyncio.tasks", "wait_for"): "fut",
    ("asyncio.tasks", "_wait"): "fs",
    ("asyncio.taskgroups", "__aexit__"): "self._tasks",
    ("asyncio.taskgroups", "_aexit"): "self._tasks",
    ("anyio._backends._asyncio", "__aexit__"): "self._tasks",
    ("concurrent.futures._base", "result"): "self",
    ("concurrent.futures._base", "exception"): "self",
    ("concurrent.futures._base", "wait"): "fs",
    ("concurrent.futures._base", "as_completed"): "fs",
}
# The same for those that do the work of one.
WORKING = {
    ("concurrent.futures.thread", "run"): "self.future",
    ("anyio._backends._asyncio", "run"): "future",
    ("anyio._backends._asyncio", "_run_job"): "future",
}
RUNS_LOOP = {"_run_once", "run_forever", "run_until_complete"}

cpu_clock = getattr(sys.modules["time"], "clock_gettime_ns", None) if sys.platform == "linux" else None


def function_of(frame: "FrameType") -> "tuple[str, str]":
    return frame.f_globals.get("__name__", ""), frame.f_code.co_name


def outwards(frame: "FrameType | None", most: int = DEEPEST_STACK) -> "Iterator[FrameType]":
    while frame and most:
        yield frame
        frame, most = frame.f_back, most - 1


def value_in(frame: "FrameType", variable: str) -> "Any":
    name, _, attribute = variable.partition(".")
    value = frame.f_locals.get(name)
    return getattr(value, attribute, None) if attribute else value


def is_a(value: object, module: str, *classes: str) -> bool:
    """Unlike `isinstance`, it does not wake a lazy object."""
    return issubclass(type(value), tuple(getattr(sys.modules.get(module), name, ()) for name in classes))


def tasks_of(loop: object) -> "list[Any]":
    return list(sys.modules["asyncio.tasks"].all_tasks(loop))


class Look:
    """At one instant."""

    def __init__(self, frames: "dict[int, FrameType]") -> None:
        self.frames = frames
        self.threads: dict[int, Any] = dict(getattr(sys.modules.get("threading"), "_active", {}))
        self.workers: dict[int, int] | None = None

    def worker_of(self, future: object) -> "int | None":
        if self.workers is None:
            calls = ((ident, frame) for ident, top in self.frames.items() for frame in outwards(top))
            working = ((ident, frame, WORKING.get(function_of(frame))) for ident, frame in calls)
            self.workers = {id(value_in(frame, variable)): ident for ident, frame, variable in working if variable}
        return self.workers.get(id(future))

    def behind(self, futures: "Any", depth: int = 4) -> "list[Any]":
        """The strands that will complete a future, or several."""
        found: list[Any] = []
        for future in list(futures) if type(futures) in (set, list, tuple) else [futures]:
            is_of_loop = is_a(future, "asyncio.futures", "Future", "_PyFuture")
            if len(found) >= MOST_AWAITED:
                break
            if future.done() if is_of_loop else not is_a(future, "concurrent.futures._base", "Future"):
                continue
            if is_a(future, "asyncio.tasks", "Task", "_PyTask"):
                found.append(future)
            elif worker := self.worker_of(future):
                found.append(worker)
            elif is_of_loop and depth:
                # One that stands for another, as that of `shield` or `to_thread` does, has a callback to cancel it.
                callbacks = [it for it, _ in future._callbacks or () if type(it) is type(is_a)]
                cells = [
                    cell for it in callbacks if it.__module__.startswith("asyncio") for cell in it.__closure__ or ()
                ]
                found += self.behind(getattr(future, "_children", None) or gc.get_referents(*cells), depth - 1)
        return found

    def awaited_by_thread(self, top: "FrameType", is_on_lock: bool) -> "list[Any] | None":
        for frame in outwards(top, 4):
            function = function_of(frame)
            if function == ("threading", "join"):
                return [value_in(frame, "self._ident")]
            if function == ("threading", "_shutdown") and frame is top:
                return [ident for ident, it in self.threads.items() if not it._daemonic]
            if function in AWAITING:
                return self.behind(value_in(frame, AWAITING[function])) or ANYONE
            if function[0] == "django.utils.autoreload":
                # The reloader keeps the first thread to watch files, and starts the server on another.
                return [ident for ident, it in self.threads.items() if it._name == "django-main-thread"]
            if not function[0].startswith(("threading", "concurrent.futures")):
                break
        return self.awaited_by_loop(top) or (ANYONE if is_on_lock or function_of(top) == ("threading", "wait") else [])

    def awaited_by_loop(self, top: "FrameType") -> "list[Any]":
        """What an event loop that has nothing to do was told to complete. uvloop has no frames of its own."""
        polling = ("selectors", "asyncio.windows_events")
        frames = (it for it in outwards(top, 6) if function_of(it)[0] not in polling)
        frame = next((it for it in frames if it.f_code.co_name != "_run_once"), None)
        if not frame or RUNS_LOOP.isdisjoint(frame.f_code.co_names) or "asyncio.tasks" not in sys.modules:
            return []
        if frame.f_back and function_of(frame.f_back) == ("asyncio.base_events", "run_until_complete"):
            return self.behind(value_in(frame.f_back, "future"))
        values = list(frame.f_locals.values())
        values += [it._loop for it in values if is_a(it, "asyncio.runners", "Runner")]
        loops = (it for it in values if is_a(it, "asyncio.events", "AbstractEventLoop") and it.is_running())
        tasks = next(map(tasks_of, loops), [])
        if len(tasks) == 1:
            return tasks
        return [task for task in tasks if any("run_until_complete" in name for name in callbacks_of(task))]

    def of_task(self, task: "Any") -> "Seen":
        stack: Stack = []
        link, frame = task.get_coro(), None
        is_running = getattr(link, "cr_running", False)
        for _ in range(0 if is_running else DEEPEST_STACK):
            kind = type(link).__name__
            if kind in WRAPPERS:
                link = gc.get_referents(link)[0]
            elif kind in COROUTINES and (inner := getattr(link, COROUTINES[kind][0], None)):
                frame, link = inner, getattr(link, COROUTINES[kind][1], None)
                stack.append((inner.f_code.co_name, inner.f_code.co_filename, inner.f_lineno))
            else:
                break
        stack.reverse()
        function = function_of(frame) if frame else ("", "")
        if function[0] in ("asyncio.locks", "asyncio.queues"):
            return "task", "", ANYONE, stack
        futures = value_in(frame, AWAITING[function]) if frame and function in AWAITING else task._fut_waiter
        return "task", "", self.behind(futures), stack


def callbacks_of(task: "Any") -> "Iterable[str]":
    return (getattr(callback, "__qualname__", "") for callback, _ in task._callbacks or ())


class Strands:
    """Writes a line for each that has changed. One that it has told of is watched until it ends."""

    def __init__(self, trace: "Trace", stack_of: "Callable[[FrameType, bool], Stack]") -> None:
        self.trace, self.stack_of = trace, stack_of
        self.told: dict[int, tuple[str, str, str, Stack]] = {}
        self.tasks: list[ref[Any]] = []
        self.readings: dict[int, tuple[int, int]] = {}

    def number(self, strand: "Any") -> int:
        return 0 if strand == self.trace.main else strand if type(strand) is int else id(strand)

    def is_busy(self, ident: int, thread: "Any") -> bool:
        """Only Linux tells, by the clock that `pthread_getcpuclockid` would give. That crashes for a thread that is gone."""
        try:
            at, cpu = now(), cpu_clock(~thread._native_id << 3 | 6)  # type: ignore[misc]
        except (OSError, TypeError, AttributeError):
            return True
        then, before = self.readings.get(ident, (at - 20_000_000, 0))
        self.readings[ident] = at, cpu
        return bool(cpu - before > (at - then) * BUSY_SHARE)

    def of_thread(self, look: Look, ident: int, main_waits: bool, main_is_on_lock: bool) -> "Seen":
        frame, thread, is_main = look.frames[ident], look.threads.get(ident), ident == self.trace.main
        awaited = look.awaited_by_thread(frame, is_main and main_is_on_lock) if main_waits or not is_main else []
        is_busy = not main_waits if is_main else self.is_busy(ident, thread)
        state = "-" if is_busy and awaited == [] else "blocked"
        return state, getattr(thread, "_name", ""), awaited, self.stack_of(frame, not is_main)

    def look(self, at: int, frames: "dict[int, FrameType]", main_waits: bool, main_is_on_lock: bool) -> None:
        look, trace = Look(frames), self.trace
        seen: dict[int, tuple[str, str, str, Stack]] = {}
        tasks, expanded = [], set()
        # The last is taken first.
        pending: list[Any] = [*(it for it in self.told if it in frames), *(it() for it in self.tasks), trace.main]
        while pending and len(seen) < MOST_STRANDS:
            strand = pending.pop()
            is_thread = type(strand) is int
            if self.number(strand) in seen or (strand not in frames if is_thread else not strand or strand.done()):
                continue
            if is_thread:
                state, name, awaited, stack = self.of_thread(look, strand, main_waits, main_is_on_lock)
            else:
                state, name, awaited, stack = look.of_task(strand)
                tasks.append(ref(strand))
            if awaited is None:
                loop = None if is_thread else strand.get_loop()
                pending[:0] = [] if id(loop) in expanded else frames if is_thread else tasks_of(loop)
                expanded.add(id(loop))
                numbers = "?"
            else:
                awaited = [it for it in awaited if it and it != strand]
                pending += awaited
                numbers = ",".join(sorted({str(self.number(it)) for it in awaited})) or "-"
            seen[self.number(strand)] = state, numbers, str(name).replace("\0", " ").replace("\1", " ") or "-", stack

        for number, told in seen.items():
            if told != self.told.get(number):
                trace.lines.append((at, trace.main_writer, "strand", number, *told[:3], *trace.ids_of(told[3])))
        # Those that there was no room for have not ended.
        for number in self.told.keys() - seen.keys() - {self.number(it) for it in pending}:
            trace.lines.append((at, trace.main_writer, "strand", number))
        self.told, self.tasks = seen, tasks
