"""The programs and their changes: those of `programs/*.toml`, and the planted ones of the shared `make.py`.

A program's file has `command`, `build`, `output` (what the build makes) and `inputs` (what that depends on), and may have
`ready_line`, `has_database` and `sets_limits`. Its source, a change, and the `before` of a change that has a base of its
own are each made of `copy` (from this project), `files` and `edits` (a file, an old text and the new one).
A change also has `wants`, and the `words` of which its finding should have one. Both are model-labelled.
"""

import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
MAKE = PROJECT.parent / "shared/samples/changes/make.py"
UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Patch:
    copy: dict[str, str]
    files: dict[str, str]
    edits: list[list[str]]

    def apply(self, folder: Path) -> None:
        for name, source in self.copy.items():
            (shutil.copytree if (PROJECT / source).is_dir() else shutil.copy)(PROJECT / source, folder / name)
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        for name, old, new in self.edits:
            text = (folder / name).read_text()
            if old not in text:
                raise ValueError(f"{folder / name} has no {old!r}")
            (folder / name).write_text(text.replace(old, new, 1))

    def reads(self) -> list[Path]:
        sources = [PROJECT / source for source in self.copy.values()]
        return sorted(file for source in sources for file in [source, *source.rglob("*")] if file.is_file())


@dataclass(frozen=True)
class Planted:
    runtime: str
    change: tuple[str, ...] = ()

    def apply(self, folder: Path) -> None:
        subprocess.run([sys.executable, MAKE, self.runtime, folder, *self.change], check=True)

    def reads(self) -> list[Path]:
        return [MAKE]


Layer = Patch | Planted


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    build: str = ""
    output: str = ""
    inputs: str = ""
    # Spring says when it is ready. Any other program is ready when it listens.
    ready_line: str = ""
    has_database: bool = False
    # Its verdicts are due whatever the sizes are, and stay out of the rates.
    sets_limits: bool = False


@dataclass(frozen=True)
class Change:
    program: Program
    name: str
    base_name: str
    base: list[Layer]
    layer: Layer
    wants: str
    words: list[str]
    # Its own code has no bytecode when it is checked.
    is_fresh: bool = False

    @property
    def title(self) -> str:
        return f"{self.program.name}/{self.name}"


def all_changes() -> list[Change]:
    return [*planted(), *(change for file in sorted(HERE.glob("programs/*.toml")) for change in read(file))]


def unchanged(program: Program, base: list[Layer]) -> Change:
    return Change(program, UNCHANGED, "base", base, Patch({}, {"README": "A service.\n"}, []), "pass", [])


def patch(table: dict[str, Any]) -> Patch:
    """Takes its keys out of the table, so that a misspelt one is left over and refused."""
    return Patch(table.pop("copy", {}), table.pop("files", {}), table.pop("edits", []))


def read(file: Path) -> list[Change]:
    table = tomllib.loads(file.read_text())
    source: list[Layer] = [patch(table)]
    changes = table.pop("changes")
    program = Program(file.stem, **table)
    found = [unchanged(program, source)]
    for name, change in changes.items():
        before = change.pop("before", None)
        base_name, base = (f"before-{name}", [*source, patch(before)]) if before else ("base", source)
        layer, words = patch(change), change.pop("words", [])
        found.append(Change(program, name, base_name, base, layer, words=words, **change))
    return found


def planted() -> list[Change]:
    if not MAKE.exists():
        print(f"skipping the planted changes, since there is no {MAKE}", file=sys.stderr)
        return []
    listing = subprocess.check_output([sys.executable, MAKE], text=True)
    found = []
    for runtime in ["python", "node", "java"]:
        program = Program(f"planted-{runtime}", ["sh", "start.sh"], sets_limits=True)
        base: list[Layer] = [Planted(runtime)]
        found.append(unchanged(program, base))
        for name, wants, word in (line.split("\t") for line in listing.splitlines()):
            found.append(Change(program, name, "base", base, Planted(runtime, (name,)), wants, word.split()))
    return found
