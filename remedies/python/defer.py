"""Defers imports in a copy of a program's own code, and writes that change as a patch.

The program's own Python runs it, from 3.9 on. Its argument is a folder with `job.json`, to which it adds `result.json`
and `copy`.
"""

from __future__ import annotations

import ast
import difflib
import importlib.util
import io
import json
import py_compile
import re
import shutil
import sys
import tokenize
from pathlib import Path
from typing import Any

from bindings import Binding, Module
from editing import Editor
from project import Project


def has_lazy_imports(root: Path) -> bool:
    """Whether the oldest Python that the project is for has them."""
    settings = root / "pyproject.toml"
    oldest = re.search(r"requires-python\W+3\.(\d+)", settings.read_text("utf-8") if settings.exists() else "")
    return (int(oldest[1]) if oldest else sys.version_info.minor) >= 15


def difference(name: str, old: bytes, new: bytes) -> bytes:
    before, after = (io.BytesIO(it).readlines() for it in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, before, after, f"a/{name}\t".encode(), f"b/{name}\t".encode())
    return b"".join(it if it.endswith(b"\n") else it + b"\n\\ No newline at end of file\n" for it in lines)


class Job:
    def __init__(self, folder: Path) -> None:
        self.given: dict[str, Any] = json.loads((folder / "job.json").read_bytes())
        self.loaded = set(self.given["loaded"])
        self.project = Project(self.given["code"], self.given["entries"], self.loaded)
        self.own = {name.partition(".")[0] for name in self.project.files.values()}
        self.implicit = self.project.implicit(self.loaded)
        self.copy = folder / "copy"
        self.is_lazy = not self.project.is_installed and has_lazy_imports(self.project.root)
        self.deferred: set[str] = set()
        self.obstacles: list[dict[str, str]] = []

    def is_to_move(self, file: Path, binding: Binding, editor: Editor) -> bool:
        only, is_own = self.given["only"], any(it.partition(".")[0] in self.own for it in binding.modules)
        # What a package takes from its own modules is its interface.
        if not binding.modules <= self.loaded or (is_own and (self.given["keepsOwn"] or file.name == "__init__.py")):
            return False
        if is_own and only is not None and binding.modules.isdisjoint(only):
            return False
        line, root = binding.imports[0][0].lineno, self.project.root
        editor.check(binding)
        if not binding.obstacle and not self.is_lazy and (user := self.project.user_of(file, binding.name)):
            binding.block(line, f"has it for {user.relative_to(root)}")
        packages = {it.partition(".")[0] for it in binding.modules if "." in it and self.given["isCareful"]}
        for module, relier in self.implicit.items():
            if module in binding.modules or module.partition(".")[0] in packages:
                binding.block(line, f"imports it for {relier.relative_to(root)}")
        if binding.obstacle:
            why = f"{file.relative_to(root)}:{binding.obstacle[0]} {binding.obstacle[1]}"
            self.obstacles += ({"module": it, "why": why} for it in sorted(binding.modules))
            return False
        is_wanted = only is None or not binding.modules.isdisjoint(only)
        return is_wanted and binding.modules.isdisjoint(self.given["never"])

    def changed(self, file: Path, source: bytes) -> bytes:
        encoding = tokenize.detect_encoding(io.BytesIO(source).readline)[0]
        tree = ast.parse(text := source.decode(encoding))
        editor = Editor(text, tree)
        module = Module(tree, self.project.package_of(file), self.loaded, self.given["isCareful"])
        moved = [it for it in module.bindings.values() if self.is_to_move(file, it, editor)]
        self.deferred.update(*(it.modules for it in moved))
        if self.is_lazy:
            editor.make_lazy(moved)
        else:
            editor.move(moved, "typing" in self.loaded)
        return editor.text().encode(encoding) if moved else source

    def run(self) -> dict[str, object]:
        root, patch = self.project.root, b""
        shutil.rmtree(self.copy, ignore_errors=True)
        if self.project.files:
            self.project.copy(root, self.copy, self.given["isWhole"])
        for file in sorted(it for it, name in self.project.files.items() if name not in self.given["untouched"]):
            source, place = file.read_bytes(), file.relative_to(root)
            if (changed := self.changed(file, source)) != source:
                (self.copy / place).write_bytes(changed)
                patch += difference(place.as_posix(), source, changed)
                # The start may be one that writes no bytecode.
                if Path(importlib.util.cache_from_source(str(file))).exists():
                    py_compile.compile(str(self.copy / place))
        Path(self.given["patch"]).write_bytes(patch)
        return {
            "root": str(root),
            "isInstalled": self.project.is_installed,
            "searched": [str(self.copy / it.relative_to(root)) for it in self.project.searched],
            "own": sorted(self.project.files.values()),
            "deferred": sorted(self.deferred),
            "implicit": {module: str(file.relative_to(root)) for module, file in self.implicit.items()},
            "obstacles": self.obstacles,
        }


if __name__ == "__main__":
    Path(sys.argv[1], "result.json").write_text(json.dumps(Job(Path(sys.argv[1])).run()))
