"""Tells of an exception that nothing caught."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _coldstart_probe import Trace

LONGEST_MESSAGE = 100_000


def tell_of(trace: "Trace", error: "BaseException | None", with_messages: bool) -> None:
    """With its causes, and where the first of them was raised. A message may hold a secret, which only coldstart can mask."""
    chain: list[BaseException] = []
    while error is not None and len(chain) < 10:
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for error in chain:
        try:
            message = str(error)[:LONGEST_MESSAGE].replace("\0", " ").replace("\1", " ") if with_messages else ""
        except Exception:
            message = ""
        trace.say("failed", f"{type(error).__name__}{message and ': '}{message}")
    tell_stack(trace, chain)


def tell_stack(trace: "Trace", chain: "list[BaseException]") -> None:
    frames: list[str] = []
    for error in chain:
        entry = error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            frames.append(f'  File "{code.co_filename}", line {entry.tb_lineno or 0} in {code.co_name}')
            entry = entry.tb_next
    if frames:
        trace.say("stack", "\n".join(reversed(frames)))
