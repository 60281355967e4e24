"""Lets the trace go on in a process that changes its root."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _coldstart_probe import Trace


def keep_file(trace: "Trace") -> None:
    kept = trace.open()
    identity = os.fstat(kept)

    def reopen() -> int:
        # A daemon closes all descriptors, and their numbers are used again.
        if not os.path.samestat(os.fstat(kept), identity):
            raise OSError
        return os.dup(kept)

    trace.open = reopen  # type: ignore[method-assign]
