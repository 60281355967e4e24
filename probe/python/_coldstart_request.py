"""Samples the threads that may be answering a request of coldstart's."""

# Bound now, since gevent replaces them.
from os import O_WRONLY, close, fstat, write
from os import open as open_file
from time import perf_counter_ns as now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from _coldstart_probe import Trace

    Stack = list[tuple[str, str, int | None]]

# Where each thread stood without a request.
idle: "dict[int, object]" = {}


def is_under_way(path: str, frames: "dict[int, FrameType]") -> bool:
    """If so, says in its file that it is watched."""
    global idle
    try:
        file = open_file(path, O_WRONLY)
    except OSError:
        idle = {ident: (it.f_code, it.f_lasti) for ident, it in frames.items()}
        return False
    try:
        if not fstat(file).st_size:
            write(file, b"\n")
    finally:
        close(file)
    return True


def sample(trace: "Trace", frames: "dict[int, FrameType]", stack_of: "Callable[[FrameType, bool], Stack]") -> None:
    """Each that is not where it was. Which of them answers is decided outside."""
    at = now()
    for ident, frame in frames.items():
        stack = stack_of(frame, True) if idle.get(ident) != (frame.f_code, frame.f_lasti) else None
        if stack:
            trace.lines.append((at, trace.main_writer, "beside", ident, *trace.ids_of(stack)))
