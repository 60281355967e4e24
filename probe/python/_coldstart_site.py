"""Starts the probe as `site` is looked for, and tells which `.pth` file asks for a module."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


def find_spec(name: str, *_: object) -> None:
    """As a finder that finds nothing. When `site` is due, the rest of the interpreter is up."""
    if name != "site" or __name__ not in sys.modules:
        return
    itself = sys.modules.pop(__name__)
    # A new list, since the import is going through the old one.
    sys.meta_path = [finder for finder in sys.meta_path if finder is not itself]
    try:
        import os

        if getattr(sys.modules["_thread"], "_is_main_interpreter", lambda: True)() and os.getenv("COLDSTART_EVENTS"):
            __import__("_coldstart_probe").trace.hook_of = hook_of
        folder = os.path.dirname(os.path.abspath(__file__))
        sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    except Exception:
        pass


def hook_of(frame: "FrameType") -> str:
    """The `.pth` or `.start` file whose line this frame runs, or else the frame's own file."""
    file, caller = frame.f_code.co_filename, frame.f_back
    if caller and caller.f_globals.get("__name__") == "site":
        if file == "<string>":
            return str(frame.f_locals.get("fullname", file))
        if caller.f_code.co_name == "_execute_start_entrypoints" and frame.f_code.co_name == "resolve_name":
            return str(caller.f_locals.get("filename", file))
    return file
