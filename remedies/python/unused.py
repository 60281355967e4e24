"""Prints the own modules of a start, and the libraries that they import and that no source shows it to use.

It only reads, so it can be wrong about a function that a framework calls. Its argument is a folder with `job.json`.
"""

from __future__ import annotations

import ast
import importlib.util
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bindings import FUNCTIONS, Module, in_scope
from project import Project

TOP_IMPORT = re.compile(rb"^(?:from|import) (\w+)", re.MULTILINE)


def unconditional(block: list[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes that run whenever the block does."""
    for statement in block:
        if isinstance(statement, ast.If) and "__name__" not in ast.unparse(statement.test):
            yield from ast.walk(statement.test)
        elif isinstance(statement, (ast.If, ast.Try, ast.With, ast.AsyncWith, ast.For)):
            yield from (node for it in getattr(statement, "items", []) for node in ast.walk(it))
            yield from unconditional(statement.body)
        elif not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
            yield from ast.walk(statement)
        if not isinstance(statement, FUNCTIONS) and any(isinstance(it, ast.Return) for it in in_scope(statement)):
            return


def reached(trees: list[ast.Module]) -> set[ast.AST]:
    """From the top levels. A call is taken to run each own function of its name."""
    bodies: dict[str, list[list[ast.stmt]]] = defaultdict(list)
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, FUNCTIONS):
            bodies[node.name].append(node.body)
        elif isinstance(node, ast.ClassDef):
            bodies[node.name] += (it.body for it in node.body if isinstance(it, FUNCTIONS) and it.name == "__init__")
    blocks, found = [tree.body for tree in trees], set[ast.AST]()
    for node in (node for block in blocks for node in unconditional(block)):
        found.add(node)
        if isinstance(node, ast.Call):
            blocks += bodies.pop(getattr(node.func, "id", None) or getattr(node.func, "attr", ""), [])
    return found


def imported_by(library: str, loaded: set[str]) -> set[str]:
    """The other libraries that its loaded modules import."""
    try:
        origin = Path(getattr(importlib.util.find_spec(library), "origin", None) or "")
    except ValueError:
        return set()
    home = origin.parent.parent if origin.name == "__init__.py" else origin.parent
    paths = (it.replace(".", "/") for it in loaded if it.partition(".")[0] == library)
    files = (home / f"{path}{end}" for path in paths for end in (".py", "/__init__.py"))
    return {name.decode() for it in files if it.is_file() for name in TOP_IMPORT.findall(it.read_bytes())} - {library}


def look(project: Project, loaded: set[str]) -> set[str]:
    trees = [ast.parse(file.read_bytes()) for file in project.files]
    run, imported, used = reached(trees), set[str](), set[str]()
    for binding in (it for tree in trees for it in Module(tree, "", loaded, False).bindings.values()):
        is_used = binding.obstacle or any(not run.isdisjoint(uses) for uses in binding.uses.values())
        (used if is_used else imported).update(it.partition(".")[0] for it in binding.modules)
    own = {it.partition(".")[0] for it in project.files.values()}
    unused = imported - used - own
    others = {it.partition(".")[0] for it in loaded} - unused - own
    return unused.difference(*(imported_by(it, loaded) for it in others if unused))


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1], "job.json").read_bytes())
    project = Project(job["code"], job["entries"], set(job["loaded"]))
    print(json.dumps([sorted(project.files.values()), sorted(look(project, set(job["loaded"])))]))
