"""Tells where the program opens a connection or sends a request.

An audit hook would hear more, but it cannot be removed, and slows each `id()` and each look at a frame.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from _coldstart_probe import Trace

    Stack = list[tuple[str, str, int | None]]

MOST_CALLS = 2000
# Apart from those of the sampler's frames, which another thread gives out.
ids = iter(range(1_000_000_000, 2_000_000_000))
told: "set[object]" = set()
count = 0


class Heard:
    """Stands in a class for a method. It notices the lookup, and so puts no frame into the program's stacks."""

    def __init__(self, method: "Any", note: "Callable[[Any], None]") -> None:
        self.__wrapped__, self.note = method, note

    def __get__(self, instance: object, owner: object = None) -> object:
        try:
            if instance is not None:
                self.note(instance)
        except Exception:
            pass
        return self.__wrapped__.__get__(instance, owner)

    def __call__(self, *args: object, **named: object) -> object:
        """For a library that patches what it finds in the class's own dictionary."""
        return self.__wrapped__(*args, **named)


def listen(module: "Any", trace: "Trace", callers: "Callable[[int], Stack]", is_main: "Callable[[], bool]") -> None:
    """`callers` gives the stack from so many frames further out."""

    def tell(kind: str, peer: str) -> None:
        global count
        count += 1
        if not trace.is_on or count > MOST_CALLS:
            return
        stack = callers(3)
        call = (kind, "main" if is_main() else "beside", peer)
        if (call, *stack) not in told:
            told.add((call, *stack))
            numbered = list(zip(reversed(stack), ids))
            for (function, file, line), number in numbered:
                trace.say("frame", number, f"{function}({file}:{line or 0})")
            trace.say("call", *call, *[number for _, number in numbered])
            trace.flush()

    def connects(socket: "Any") -> None:
        if socket.type == module.SOCK_STREAM and socket.family in (module.AF_INET, module.AF_INET6):
            tell("connection", "-")

    def requests(connection: "Any") -> None:
        tell("request", f"{connection.host}:{connection.port}")

    if hasattr(module, "HTTPConnection"):
        module.HTTPConnection.putrequest = Heard(module.HTTPConnection.putrequest, requests)
    else:
        for name in ("connect", "connect_ex"):
            setattr(module.socket, name, Heard(getattr(module.socket, name), connects))
