"""Samples the start-up thread's stack, and whether it waits."""

import _thread
import os
import sys
import time

from _coldstart_probe import (
    FINISH,
    SURELY_BUSY,
    alone,
    from_proc,
    get_ident,
    get_native_id,
    new_lock,
    now,
    part,
    process_time,
    signals,
    thread_time,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

    from _coldstart_probe import Trace

# It exists while coldstart sends a request.
REQUEST_FILE = os.environ.get("COLDSTART_REQUEST_FILE", "")
LIGHT_INTERVAL = 0.02
# So many samples are closer together, where no import tells what takes the time.
CLOSE_SAMPLES, CLOSE_INTERVAL = 60, 0.005
DEEPEST_STACK = 128
# A thread with less than this share of the time, and of what the program's other threads have used, waits for those.
OUTRUN = 0.1
# Each system call takes the GIL from the program once more, so these two are not made at every sample.
OVERDUE_NS = 30_000_000
FINISH_EVERY_NS = 200_000_000
# After a look at threads and tasks, so many times its own length go by without one.
REST_AFTER_LOOK = 50
PROBE = vars(sys.modules["_coldstart_probe"])

# Bound now, since gevent and freezegun replace them.
start_thread, count_threads = _thread.start_new_thread, _thread._count
current_frames, access = sys._current_frames, os.access
read_clock: "Any" = getattr(time, "clock_gettime_ns", None)


class Sampler:
    """A thread that `threading` does not know of. It also writes what the trace has kept back."""

    def __init__(self, trace: "Trace") -> None:
        self.trace = trace
        self.go_on, self.running = new_lock(), new_lock()
        self.go_on.acquire()
        self.running.acquire()
        self.task = ""
        self.clock: int | None = None
        self.sampled = self.used = self.used_by_all = self.next_look = self.look_took = 0
        self.is_blocked = self.is_on_lock = self.owes_look = False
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
            self.task = f"/proc/self/task/{get_native_id()}"
            # A signal for the program must wake one of its own threads.
            if hasattr(signals, "pthread_sigmask"):
                signals.pthread_sigmask(signals.SIG_BLOCK, signals.valid_signals())
            self.clock = time.pthread_getcpuclockid(trace.main) if hasattr(time, "pthread_getcpuclockid") else None
            self.sampled, self.used, self.used_by_all = now(), self.cpu(), process_time()
            pause, next_finish = INTERVAL or LIGHT_INTERVAL, now() + FINISH_EVERY_NS
            while trace.is_on and not self.go_on.acquire(timeout=pause):
                pause, is_over = INTERVAL or LIGHT_INTERVAL, False
                if request and request.is_under_way(REQUEST_FILE, self.frames()):
                    if INTERVAL:
                        request.sample(trace, self.frames(), stack_of)
                elif INTERVAL:
                    pause = self.sample()
                if alone:
                    is_over = alone.look(trace)
                elif now() > next_finish:
                    is_over, next_finish = access(FINISH, os.F_OK), now() + FINISH_EVERY_NS
                if alone or is_over or now() > trace.flushed + OVERDUE_NS:
                    trace.flush()
                if is_over:
                    # coldstart goes on watching for a failure, and may not see this process's exit status.
                    trace.is_on_probation, trace.is_on = not alone, False
            if self.owes_look and trace.is_on:
                self.is_blocked = False
                self.look(now())
        except Exception:
            trace.flush()
        finally:
            self.running.release()

    def cpu(self) -> int:
        """Of the start-up thread, or where the system does not tell that, of all."""
        return process_time() if self.clock is None else read_clock(self.clock)

    def sample(self) -> float:
        """Returns the time to the next."""
        trace, at, cpu = self.trace, now(), self.cpu()
        stack = stack_of(self.frames().get(trace.main))
        # The counters are read at imports, so their time tells when the last one was.
        is_importing = trace.last_read > at - LIGHT_INTERVAL * 1e9
        share = (cpu - self.used) / max(at - self.sampled, 1)
        of_all = process_time() - thread_time()
        if share > SURELY_BUSY or (trace.was_busy and trace.next_reading > at):
            self.is_blocked = False
        elif share or not self.is_blocked:
            # Beside one that computes, the little that an event loop does keeps it asking for the GIL.
            is_outrun = share < OUTRUN and 0 < cpu - self.used < (of_all - self.used_by_all) * OUTRUN
            self.is_blocked = is_outrun or self.waits(cpu, share)
            self.is_on_lock = self.is_blocked and count_threads() > 1 and b"futex" in self.read("wchan")
        self.sampled, self.used, self.used_by_all = at, cpu, of_all
        trace.add_sample(-1 if self.clock is None else cpu, stack, "blocked" if self.is_blocked else "-", at)
        self.owes_look |= self.is_blocked and (count_threads() > 1 or "asyncio" in sys.modules)
        if self.owes_look and at > self.next_look:
            self.look(at)
        if is_importing or trace.close_samples >= CLOSE_SAMPLES:
            return INTERVAL
        trace.close_samples += 1
        return min(INTERVAL, CLOSE_INTERVAL)

    def waits(self, cpu: int, share: float) -> bool:
        """To read the file lets go of the GIL. A thread that only wanted that has then run, or is about to."""
        state = self.read("stat").rpartition(b") ")[2][:1]
        if not state or self.clock is None:
            return share < 0.5
        return state in b"SD" and self.cpu() == cpu

    def read(self, file: str) -> bytes:
        return from_proc(self.trace.main_task + file)

    def look(self, at: int) -> None:
        """At the threads and the tasks: during a wait, and once after it, to see which has moved on."""
        trace, self.owes_look = self.trace, self.is_blocked
        began = thread_time()
        try:
            # Without the GIL, the frames of other threads do not stand still.
            if getattr(sys, "_is_gil_enabled", lambda: True)():
                trace.strands = trace.strands or part("strands").Strands(trace, stack_of)
                trace.strands.look(at, self.frames(), self.is_blocked, self.is_on_lock)
        except Exception:
            pass
        # One long look may only have set off a garbage collection, and a long rest would leave its stacks stale.
        earlier, self.look_took = self.look_took, thread_time() - began
        self.next_look = at + min(earlier, self.look_took) * REST_AFTER_LOOK

    def frames(self) -> "dict[int, FrameType]":
        """Python gives those of all interpreters or none, and to touch one that has a lock of its own is a crash."""
        module = sys.modules.get("_interpreters") or sys.modules.get("_xxsubinterpreters")
        self.trace.has_interpreters = self.trace.has_interpreters or len(getattr(module, "list_all", list)()) > 1
        frames = {} if self.trace.has_interpreters else current_frames()
        frames.pop(get_ident(), None)
        return frames


def stack_of(frame: "FrameType | None", is_whole: bool = False) -> "list[tuple[str, str, int | None]]":
    """Inside an import, the frames around it are those of the steps around it."""
    stack: list[tuple[str, str, int | None]] = []
    hook_of = PROBE["trace"].hook_of
    while frame and len(stack) < DEEPEST_STACK and (is_whole or frame.f_code.co_name != "_find_and_load"):
        if frame.f_globals is not PROBE:
            code = frame.f_code
            stack.append((code.co_name, hook_of(frame) if hook_of else code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return stack


def interval() -> float:
    """In seconds, or 0 for no samples."""
    if "COLDSTART_WHY" in os.environ:
        return float(os.environ.get("COLDSTART_WHY_INTERVAL", "20ms").removesuffix("ms")) / 1000
    return 0 if "COLDSTART_NO_SAMPLING" in os.environ else LIGHT_INTERVAL


INTERVAL = interval()
request: "Any" = part("request") if REQUEST_FILE else None
