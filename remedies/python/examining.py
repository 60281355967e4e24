"""As a `sitecustomize`, it tells what a start has been spared by the imports that are deferred, and what it has missed.

Once the start is over, a fork imports each of them, and looks for what that changes outside it. Each line of the
result has a kind, a module, nanoseconds and a text. Until then it imports only what is built in.
"""

import _thread
import atexit
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)
FINISH = os.environ.get("COLDSTART_FINISH_REQUEST", "")
COPY = os.environ["COLDSTART_COPY"]
DEFERRED = os.environ["COLDSTART_DEFERRED"].split()
STANDARD = os.path.dirname(os.__file__)
# From a module: an application, its router, the routes, and one of them.
DEEPEST = 4
# What any import changes in the standard library.
BOOKS = ("sys.modules", "sys.lazy_modules", "sys.meta_path", "sys.path_hooks", "warnings.filters", "_warnings.")
PACKAGES_OF_BOOKS = ("copyreg.", "typing.", "enum.", "abc.")

needed_by: "dict[str, str]" = {}
is_over = _thread.allocate_lock()


def find_spec(name: str, *_: object) -> None:
    """As a finder that finds nothing, it notes the innermost of the program's functions that has led to an import."""
    frame: Any = sys._getframe(1) if name in DEFERRED else None
    importer = ""
    while frame and not frame.f_code.co_filename.startswith(COPY):
        module = frame.f_globals.get("__name__", "").partition(".")[0]
        importer = importer if "importlib" in module else module
        frame = frame.f_back
    if frame:
        code = frame.f_code
        place = os.path.relpath(code.co_filename, COPY)
        place = place if code.co_name == "<module>" else f"{code.co_name}() in {place}"
        is_other = importer not in ("", name.partition(".")[0])
        needed_by.setdefault(name, f"{importer} imports it too" if is_other else f"{place} uses it before ready")


def attributes(value: object) -> "Any":
    """A lazy object would load itself for any other way of asking."""
    try:
        return (type if issubclass(type(value), type) else object).__getattribute__(value, "__dict__")
    except Exception:
        return None


def own_files() -> "dict[str, str]":
    """By module."""
    files = {name: str((attributes(it) or {}).get("__file__")) for name, it in list(sys.modules.items())}
    return {name: file for name, file in files.items() if file.startswith(COPY)}


def asks_for_subclasses() -> bool:
    """Otherwise one own class below another is nothing but inheritance."""
    for path in own_files().values():
        with open(path, "rb") as file:
            if b"__subclasses__" in file.read():
                return True
    return False


class State:
    """The namespaces and containers of all that is loaded, each with a copy."""

    def __init__(self) -> None:
        self.modules = dict(sys.modules)
        self.watched: list[tuple[str, Any, Any, str]] = []
        self.seen = {id(it) for it in self.modules.values()} | {id(globals()), id(sys.modules)}
        kinds = {name: self.kind_of(attributes(module) or {}) for name, module in self.modules.items()}
        for name in sorted(kinds, key=lambda it: kinds[it] != "own"):
            self.watch(
                name, attributes(self.modules[name]), 2 if kinds[name] == "standard" else DEEPEST + 1, kinds[name]
            )
        self.watched.append(("os.environ", os.environ, dict(os.environ), "own"))

    @staticmethod
    def kind_of(namespace: "Any") -> str:
        file = str(namespace.get("__file__") or STANDARD)
        is_standard = file.startswith(STANDARD) and "-packages" not in file
        return "own" if file.startswith(COPY) else "standard" if is_standard else "library"

    def watch(self, name: str, value: "Any", depth: int, kind: str) -> None:
        is_private = kind == "standard" and "._" in name
        is_book = "cache" in name.lower() or name.endswith(".loggerDict") or name.startswith(BOOKS + PACKAGES_OF_BOOKS)
        if not depth or id(value) in self.seen or is_private or is_book:
            return
        self.seen.add(id(value))
        if issubclass(type(value), (list, set)):
            self.watched.append((name, value, len(value), kind))
        elif issubclass(type(value), (dict, type(type.__dict__))):
            copy = dict(dict.items(value) if isinstance(value, dict) else value)
            self.watched.append((name, value, copy, kind))
            for key, inner in copy.items():
                if type(key) is str and not key.startswith("__"):
                    self.watch(f"{name}.{key}", inner, depth - 1, kind)
        elif issubclass(type(value), type):
            home = str(attributes(value).get("__module__"))
            if name.startswith(home + "."):
                self.watch(name, attributes(value), depth, kind)
                if kind == "own":
                    self.watched.append((f"the subclasses of {name}", value, len(type.__subclasses__(value)), kind))
            else:
                self.seen.discard(id(value))
        elif not callable(value) or type(value).__module__ != "builtins":
            self.watch(name, attributes(value), depth, kind)

    def change(self, module: str) -> str:
        """By the import of that module."""
        for name, value, was, kind in self.watched:
            if isinstance(value, type):
                if len(type.__subclasses__(value)) != was and (module not in own_files() or asks_for_subclasses()):
                    return name
                continue
            if type(was) is int:
                if len(value) != was:
                    return name
                continue
            for key, now in list(dict.items(value) if isinstance(value, dict) else value.items()):
                is_same = key in was and (was[key] is now or (type(now) is str and was[key] == now))
                if not is_same and self.matters(name, key, now, key in was, kind):
                    return f"{name}.{key}" if type(key) is str else name
        return ""

    def matters(self, name: str, key: object, now: object, is_replaced: bool, kind: str) -> bool:
        """A package gets its submodules and its lazy attributes as they are asked for, and a library counts things."""
        if type(key) is str and (key.startswith("__") or "cache" in key.lower()) and not is_replaced:
            return False
        if not is_replaced and sys.modules.get(f"{name}.{key}") is now:
            return False
        if kind == "own" or is_replaced:
            return kind == "own" or callable(now)
        if name not in self.modules:
            return True
        home = str(getattr(now, "__module__", name)) if callable(now) else name
        return home not in self.modules and home.partition(".")[0] != name.partition(".")[0]


def tell(kind: str, module: str, nanos: int = 0, text: str = "") -> None:
    with open(os.path.join(FOLDER, "seen"), "a", encoding="utf-8", errors="replace") as file:
        file.write(f"{kind}\t{module}\t{nanos}\t{' '.join(text.split())}\n")


def in_fork(work: "Any", *given: object) -> None:
    child = os.fork()
    if not child:
        try:
            work(*given)
        finally:
            os._exit(0)
    os.waitpid(child, 0)


def try_import(name: str, state: State, order: str) -> None:
    """It adds a line to the file `order`, with all that it has loaded, as each ended. An own module has a star."""
    began = time.thread_time_ns()
    try:
        __import__(name)
    except BaseException as error:
        return tell("effect", name, 0, f"it cannot be imported later: {type(error).__name__}")
    cost, change = time.thread_time_ns() - began, state.change(name)
    if change:
        return tell("effect", name, cost, f"importing it changes {change}")
    brought, own = [it for it in sys.modules if it not in state.modules], own_files()
    tell("spared", name, cost, " ".join(brought))
    if name in own:
        with open(order, "a", encoding="utf-8") as file:
            print(name, *(f"*{it}" if it in own else it for it in brought), file=file)


def try_one_by_one(order: str) -> None:
    """An own module may change another that is deferred too, as a model does that registers with its base."""
    with open(order, encoding="utf-8") as file:
        lines = [it.split() for it in file]
    changes = {}
    for name, *modules in lines:
        for module in (it for it in modules if it.lstrip("*") not in sys.modules):
            state = State() if module.startswith("*") else None
            try:
                __import__(module.lstrip("*"))
            except BaseException:
                # A library may have put it there under a name that cannot be imported.
                changes[module] = "what can be imported" if state else ""
            else:
                changes[module] = state.change(module[1:]) if state else ""
        if change := next(filter(None, map(changes.get, modules)), None):
            tell("effect", name, 0, f"importing it changes {change}")


def examine() -> None:
    own, order = own_files(), os.path.join(FOLDER, f"order-{os.getpid()}")
    if not own and not os.path.abspath(sys.argv[0]).startswith(COPY):
        return
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # A collection in a fork would copy the whole heap, and pass for the cost of an import.
    __import__("gc").disable()
    state = State()
    for name in DEFERRED:
        if name in state.modules:
            tell("loaded", name, 0, needed_by.get(name, ""))
        else:
            in_fork(try_import, name, state, order)
    for name in own:
        tell("own", name)
    if os.path.exists(order):
        try_one_by_one(order)


def finish() -> None:
    if is_over.acquire(False):
        in_fork(examine)


def await_finish() -> None:
    """The fork inherits this thread's signals, and so outlives the stop of its server."""
    signals = __import__("_signal")
    signals.pthread_sigmask(signals.SIG_BLOCK, [signals.SIGTERM])
    while not os.path.exists(FINISH):
        time.sleep(0.05)
    finish()


itself = sys.modules.pop("sitecustomize")
sys.meta_path.insert(0, itself)
atexit.register(finish)
_thread.start_new_thread(await_finish, ())
os.register_at_fork(after_in_child=lambda: is_over.locked() or _thread.start_new_thread(await_finish, ()))
sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
# Where the program has none, `site` expects this ImportError.
__import__("sitecustomize")
