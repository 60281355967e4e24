"""Moves imports within the text of a module, and leaves the rest of it as it is."""

from __future__ import annotations

import ast
import re
from collections import defaultdict

from bindings import Binding, is_type_checking, source_of

WIDEST = 88


def text_of(statement: ast.Import | ast.ImportFrom, aliases: list[ast.alias], indent: str) -> list[str]:
    names = [ast.unparse(it) for it in aliases]
    if isinstance(statement, ast.Import):
        return [f"{indent}import {name}" for name in names]
    start = f"{indent}from {source_of(statement)} import "
    if len(line := start + ", ".join(names)) <= WIDEST:
        return [line]
    return [start + "(", *(f"{indent}    {name}," for name in names), indent + ")"]


def imports_of(bindings: list[Binding], indent: str) -> list[str]:
    """Those of one statement stay together, in their order."""
    moved = {alias for it in bindings for _, alias in it.imports}
    statements = sorted({statement for it in bindings for statement, _ in it.imports}, key=lambda it: it.lineno)
    return [line for it in statements for line in text_of(it, [name for name in it.names if name in moved], indent)]


class Editor:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.tree = tree
        self.lines: list[str] = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        # By the index of a line, what goes before it.
        self.added: dict[int, list[str]] = defaultdict(list)

    def before(self, node: ast.stmt | ast.expr) -> str:
        return self.lines[node.lineno - 1].encode()[: node.col_offset].decode()

    def after(self, node: ast.stmt | ast.expr) -> str:
        return self.lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :].decode()

    def place(self, block: list[ast.stmt], uses: list[ast.AST]) -> ast.stmt | None:
        """The latest statement that comes before all the uses, so that a branch which is not taken imports nothing."""
        holders = [it for it in block if not set(uses).isdisjoint(ast.walk(it))]
        first = holders[0]
        if len(holders) == 1 and isinstance(first, (ast.If, ast.With, ast.AsyncWith)):
            for inner in (first.body, getattr(first, "orelse", [])):
                if {node for it in inner for node in ast.walk(it)}.issuperset(uses) and (at := self.place(inner, uses)):
                    return at
        begins_line = not self.before(first).strip() and not self.lines[first.lineno - 1].lstrip().startswith("elif")
        return first if begins_line else None

    def check(self, binding: Binding) -> None:
        """Blocks one that cannot be moved by whole lines."""
        for statement, _ in binding.imports:
            if self.before(statement) or self.after(statement).lstrip().startswith(";"):
                binding.block(statement.lineno, "imports it on a line with other code")
        for function, uses in binding.uses.items():
            if not self.place(function.body, uses):
                binding.block(function.lineno, "uses it where no import fits")

    def make_lazy(self, bindings: list[Binding]) -> None:
        """In the way of Python 3.15."""
        for statement in self.remove(bindings):
            own = [it for it in bindings if any(it is statement for it, _ in it.imports)]
            aliases = [alias for it in own for of, alias in it.imports if of is statement]
            first, *rest = text_of(statement, aliases, "")
            lines = [f"lazy {it}" if isinstance(statement, ast.Import) else it for it in rest]
            self.added[statement.end_lineno or 0] += [f"lazy {first}", *lines]

    def move(self, bindings: list[Binding], has_typing: bool) -> None:
        places: dict[ast.stmt, list[Binding]] = defaultdict(list)
        for binding in bindings:
            for place in filter(None, (self.place(function.body, uses) for function, uses in binding.uses.items())):
                places[place].append(binding)
        for place, own in places.items():
            at = min(it.lineno for it in [place, *getattr(place, "decorator_list", [])]) - 1
            while self.lines[at - 1].startswith(self.before(place) + "#"):
                at -= 1
            self.added[at] += [*imports_of(own, self.before(place)), ""]
        if for_types := [it for it in bindings if it.is_for_types]:
            self.add_for_types(for_types, has_typing)
        if not any(
            isinstance(it, ast.ImportFrom)
            and ast.unparse(it).startswith("from __future__")
            and "annotations" in ast.unparse(it)
            for it in self.tree.body
        ):
            annotations = {annotation for it in bindings for annotation in it.annotations}
            for annotation in sorted(annotations, key=lambda it: (it.lineno, it.col_offset), reverse=True):
                self.quote(annotation)
        self.remove(bindings)

    def quote(self, annotation: ast.expr) -> None:
        if isinstance(annotation, ast.Constant):
            return
        text, first, end = ast.unparse(annotation), annotation.lineno - 1, annotation.end_lineno or 0
        quoted = repr(text) if '"' in text or "\\" in text else f'"{text}"'
        line = self.before(annotation) + quoted + self.after(annotation)
        self.lines[first:end] = [line, *[""] * (end - first - 1)]

    def add_for_types(self, bindings: list[Binding], has_typing: bool) -> None:
        block = next((it for it in self.tree.body if is_type_checking(it)), None)
        if isinstance(block, ast.If) and not (indent := self.before(block.body[0])).strip():
            self.added[block.body[0].lineno - 1] += imports_of(bindings, indent)
            return
        at = max(statement.end_lineno or 0 for it in bindings for statement, _ in it.imports)
        for statement in (it for it in self.tree.body if it.lineno > at):
            if not isinstance(statement, (ast.Import, ast.ImportFrom)):
                break
            at = statement.end_lineno or 0
        # Type checkers know the name, and `typing` takes milliseconds to import.
        flag = ["from typing import TYPE_CHECKING"] if has_typing else ["", "TYPE_CHECKING = False"]
        is_known = "TYPE_CHECKING" in "".join(self.lines[:at])
        self.added[at] += [*([] if is_known else flag), "", "if TYPE_CHECKING:", *imports_of(bindings, "    ")]

    def remove(self, bindings: list[Binding]) -> set[ast.Import | ast.ImportFrom]:
        moved = {alias for it in bindings for _, alias in it.imports}
        statements = {statement for it in bindings for statement, _ in it.imports}
        for statement in statements:
            kept = [it for it in statement.names if it not in moved]
            first, end = statement.lineno - 1, statement.end_lineno or 0
            own_lines = {getattr(it, "lineno", statement.lineno) - 1: it for it in statement.names}
            if kept and len(own_lines) == len(statement.names) and first < min(own_lines) and max(own_lines) < end - 1:
                for at in (at for at, alias in own_lines.items() if alias in moved):
                    self.lines[at] = ""
            else:
                rest = self.newline.join(text_of(statement, kept, "")) + self.after(statement) if kept else ""
                self.lines[first:end] = [rest, *[""] * (end - first - 1)]
        for statement in statements:
            self.close_gap(statement)
        return statements

    def close_gap(self, statement: ast.stmt) -> None:
        """A group of imports that has gone takes its blank line along."""
        first, end = statement.lineno - 1, statement.end_lineno or 0
        above = [at for at in range(first) if self.lines[at]]
        is_gone = not self.lines[first] and not self.added[end]
        if is_gone and self.lines[end:] and self.lines[end].isspace():
            if not above:
                self.lines[end] = ""
            elif self.lines[above[-1]].isspace():
                self.lines[above[-1]] = ""

    def text(self) -> str:
        added = {at: "".join(line + self.newline for line in lines) for at, lines in self.added.items()}
        return "".join(added.get(at, "") + line for at, line in enumerate([*self.lines, ""]))
