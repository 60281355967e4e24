"""The program's own files, and the copy of them that a patch is tried on."""

from __future__ import annotations

import ast
import importlib.util
import os
import re
import shutil
import site
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

LARGEST_COPIED = 1 << 20


def is_foreign(folder: Path) -> bool:
    """Whether it holds nothing of the project's source."""
    marker = folder / ".gitignore"
    is_tunes = marker.is_file() and b"coldstart tune" in marker.read_bytes()
    return folder.name.startswith(".") or folder.name == "node_modules" or (folder / "pyvenv.cfg").exists() or is_tunes


def module_name(file: Path, search: Path) -> str:
    return ".".join(file.relative_to(search).with_suffix("").parts).removesuffix(".__init__")


def with_parents(modules: set[str]) -> set[str]:
    return {it.rsplit(".", cut)[0] for it in modules for cut in range(it.count(".") + 1)}


class Project:
    """`code` has each own file of the start, with the folder on the path that it was found in. Of a program that is
    installed, the own code is the package that its script imports, which is the first of `entries` that is one."""

    def __init__(self, code: list[tuple[str, str | None]], entries: list[str], loaded: set[str]) -> None:
        found = {Path(file).resolve(): Path(search).resolve() if search else None for file, search in code}
        scripts = Path(sys.executable).parent.resolve()
        found = {file: search for file, search in found.items() if file.is_file() and file.parent != scripts}
        self.is_installed = not any(file.suffix == ".py" for file in found)
        if self.is_installed:
            found = {**self.installed(entries, loaded)}
        self.files = {
            file: module_name(file, search or file.parent) for file, search in found.items() if file.suffix == ".py"
        }
        self.searched = sorted({search for search in found.values() if search})
        self.root = Path(os.path.commonpath([*self.searched, *(it.parent for it in self.files)] or [Path.cwd()]))
        if not self.is_installed:
            tops = (it for it in [self.root, *self.root.parents] if (it / ".git").exists())
            self.root = next(tops, Path.cwd() if self.root.is_relative_to(Path.cwd()) else self.root)

    @staticmethod
    def installed(entries: list[str], loaded: set[str]) -> dict[Path, Path]:
        homes = [Path(it).resolve() for it in [*site.getsitepackages(), site.getusersitepackages()]]
        for top in (it.partition(".")[0] for it in entries):
            spec = importlib.util.find_spec(top)
            file = Path(spec.origin).resolve() if spec and spec.origin else Path()
            if home := next((it for it in homes if file.is_relative_to(it)), None):
                files = file.parent.rglob("*.py") if file.name == "__init__.py" else [file]
                return {it: home for it in files if module_name(it, home) in loaded or it.name == "__main__.py"}
        return {}

    def package_of(self, file: Path) -> str:
        """That of `python -m`'s main file is not in its name."""
        name = self.files[file]
        if name == "__main__":
            return next((own for it, own in self.files.items() if it == file.with_name("__init__.py")), "")
        return name if file.name == "__init__.py" else name.rpartition(".")[0]

    def is_source(self, entry: Path, is_whole: bool) -> bool:
        """What a start needs is in the folders of its own files. Its tests may need all the rest."""
        if any(file.is_relative_to(entry) for file in self.files):
            return True
        if self.is_installed and entry.parent == self.root:
            return False
        if entry.is_dir():
            in_package = any(
                it.is_relative_to(entry.parent) and entry.parent not in [self.root, *self.searched] for it in self.files
            )
            return (is_whole or in_package or entry.name == "__pycache__") and not is_foreign(entry)
        return entry.is_file() and entry.stat().st_size <= LARGEST_COPIED

    def copy(self, folder: Path, to: Path, is_whole: bool) -> None:
        """With the times of its files, by which their bytecode stays valid. All else is a link."""
        to.mkdir(parents=True)
        for entry in folder.iterdir():
            if entry.is_symlink() or not self.is_source(entry, is_whole):
                if entry.name != ".git" and not (self.is_installed and folder == self.root):
                    (to / entry.name).symlink_to(entry)
            elif entry.is_dir():
                self.copy(entry, to / entry.name, is_whole)
            else:
                shutil.copy2(entry, to / entry.name)

    def sources(self) -> Iterator[Path]:
        """With those that the start has not loaded, and the tests."""
        is_project = not self.is_installed and self.root != Path.home()
        for top in [self.root] if is_project else {it.parent for it in self.files} - {self.root}:
            for folder, folders, files in os.walk(top):
                folders[:] = [it for it in folders if not is_foreign(Path(folder, it))]
                yield from (Path(folder, it) for it in files if it.endswith(".py"))

    @cached_property
    def texts(self) -> dict[Path, str]:
        return {it: it.read_text("utf-8", "replace") for it in {*self.sources(), *self.files} if it.is_file()}

    def user_of(self, file: Path, name: str) -> Path | None:
        """Another file that may take this name from that module, or replace it there."""
        last = self.files[file].rpartition(".")[2]
        for other, text in self.texts.items():
            is_inside = file.name == "__init__.py" and other.is_relative_to(file.parent)
            if other == file or not (name in text or "import *" in text) or not (last in text or is_inside):
                continue
            called = "|".join([last, *re.findall(rf"\b{last} as (\w+)", text)])
            if re.search(rf"\b({called})(\.|,\s*[\"']){name}\b", text):
                return other
            try:
                imports = [it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.ImportFrom)]
            except (SyntaxError, ValueError):
                continue
            for it in imports:
                is_from_it = it.module.rpartition(".")[2] == last if it.module else is_inside
                if is_from_it and {name, "*"}.intersection(alias.name for alias in it.names):
                    return other
        return None

    def implicit(self, loaded: set[str]) -> dict[str, Path]:
        """Submodules, each with a file that uses it as `urllib.parse` after `import urllib`, and leaves it to another
        to import that."""
        found = {}
        for file, text in self.texts.items():
            imported = set(re.findall(r"^\s*(?:import|from) +([\w.]+)", text, re.MULTILINE))
            tops = {it.partition(".")[0] for it in re.findall(r"^\s*import +([\w.]+)", text, re.MULTILINE)}
            used = {it for it in re.findall(r"(?<![\w.\"'])\w+(?:\.\w+)+", text) if it.partition(".")[0] in tops}
            for module in with_parents(used) & loaded - with_parents(imported):
                found[module] = file
        return found
