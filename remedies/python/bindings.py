"""What a module's imports bind, and where it uses each name."""

from __future__ import annotations

import ast
import importlib.util
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Decorators that do not read annotations.
PLAIN = re.compile(
    r"(\w+\.)*(staticmethod|classmethod|(cached_)?property|setter|abstractmethod|overload|override|final"
    r"|(async)?contextmanager|(lru_)?cache|wraps|dataclass)\b"
)


@dataclass
class Binding:
    name: str
    # `import a.b` and `import a.c` bind one name, so they move together.
    imports: list[tuple[ast.Import | ast.ImportFrom, ast.alias]] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)
    # By the innermost function whose body has them.
    uses: dict[ast.FunctionDef | ast.AsyncFunctionDef, list[ast.AST]] = field(default_factory=dict)
    # Those that nothing is taken to read as the program runs.
    annotations: list[ast.expr] = field(default_factory=list)
    is_for_types: bool = False
    # The line that keeps it where it is, and what that does.
    obstacle: tuple[int, str] | None = None

    def block(self, line: int, why: str) -> None:
        self.obstacle = self.obstacle or (line, why)


def is_type_checking(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def source_of(statement: ast.Import | ast.ImportFrom) -> str:
    """What stands after `from`."""
    return "." * statement.level + (statement.module or "") if isinstance(statement, ast.ImportFrom) else ""


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [bound_name(node)]
    # A definition, a parameter, an exception's handler or a pattern.
    names = [getattr(node, "name", None), getattr(node, "rest", None), node.arg if isinstance(node, ast.arg) else None]
    return [name for name in names if isinstance(name, str)]


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, SCOPES):
            yield from in_scope(child)


def are_plain(decorators: list[ast.expr]) -> bool:
    return all(PLAIN.match(ast.unparse(it)) for it in decorators)


class Module:
    """`loaded` has the names of all that the start loaded. With `keeps_annotations`, any annotation may be read."""

    def __init__(self, tree: ast.Module, package: str, loaded: set[str], keeps_annotations: bool) -> None:
        self.package, self.keeps_annotations = package, keeps_annotations
        self.bindings: dict[str, Binding] = {}
        for statement in tree.body:
            if isinstance(statement, (ast.Import, ast.ImportFrom)) and source_of(statement) != "__future__":
                self.add(statement, loaded)
        self.own = {alias for it in self.bindings.values() for _, alias in it.imports}
        self.visit(tree, None, frozenset(), True)
        exported = (
            it.value
            for it in tree.body
            if isinstance(it, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and "__all__" in ast.unparse(it)[:8]
        )
        for node in (node for value in exported if value for node in ast.walk(value)):
            if isinstance(node, ast.Constant) and node.value in self.bindings:
                self.bindings[str(node.value)].block(node.lineno, "exports it")
        for binding in self.bindings.values():
            if not binding.uses and not binding.is_for_types:
                binding.block(binding.imports[0][0].lineno, "imports it only for its side effect, or to export it")

    def add(self, statement: ast.Import | ast.ImportFrom, loaded: set[str]) -> None:
        for alias in statement.names:
            module = alias.name
            if isinstance(statement, ast.ImportFrom):
                if statement.level > len(self.package.split(".") if self.package else []):
                    return
                source = importlib.util.resolve_name(source_of(statement), self.package)
                module = whole if (whole := f"{source}.{alias.name}") in loaded else source
            binding = self.bindings.setdefault(bound_name(alias), Binding(bound_name(alias)))
            binding.imports.append((statement, alias))
            binding.modules.add(module)
            if alias.name == "*":
                binding.block(statement.lineno, "imports all its names")

    def visit(
        self,
        node: ast.AST,
        function: ast.FunctionDef | ast.AsyncFunctionDef | None,
        hidden: frozenset[str],
        is_plain: bool,
    ) -> None:
        """`hidden` are the local names. `is_plain` says that nothing reads the annotations of the scope's variables."""
        children: list[ast.AST | None] = list(ast.iter_child_nodes(node))
        annotations: list[ast.expr | None] = []
        rebound = node.names if isinstance(node, ast.Global) else [] if function or node in self.own else bound_by(node)
        for name in self.bindings.keys() & rebound:
            self.bindings[name].block(getattr(node, "lineno", 1), "gives its name another value")

        if isinstance(node, FUNCTIONS):
            parameters = [it for it in ast.iter_child_nodes(node.args) if isinstance(it, ast.arg)]
            children = [*node.decorator_list, *node.args.defaults, *node.args.kw_defaults]
            children += getattr(node, "type_params", [])
            annotations, is_plain = (
                [node.returns, *(it.annotation for it in parameters)],
                are_plain(node.decorator_list),
            )
            inner = hidden.union(*map(bound_by, in_scope(node)))
            for statement in node.body:
                self.visit(statement, node, inner, True)
        elif isinstance(node, ast.AnnAssign):
            children, annotations = [node.target, node.value], [node.annotation]
        elif isinstance(node, ast.ClassDef):
            is_plain = not node.bases and not node.keywords and are_plain(node.decorator_list)
        elif isinstance(node, ast.If) and is_type_checking(node):
            children = [node.test, *node.orelse]
            for name in self.named_in(node.body) - hidden:
                self.bindings[name].is_for_types = True
        elif isinstance(node, ast.Name) and node.id in self.bindings.keys() - hidden:
            if function:
                self.bindings[node.id].uses.setdefault(function, []).append(node)
            else:
                self.bindings[node.id].block(node.lineno, "needs it as it is imported")

        for annotation in filter(None, annotations):
            for binding in (self.bindings[name] for name in self.named_in([annotation]) - hidden):
                binding.annotations.append(annotation)
                binding.is_for_types = True
                if self.keeps_annotations or not is_plain:
                    binding.block(annotation.lineno, "has it in an annotation that may be read")
        for child in filter(None, children):
            self.visit(child, function, hidden, is_plain)

    def named_in(self, nodes: list[ast.stmt] | list[ast.expr]) -> set[str]:
        """Also within quotes."""
        return self.bindings.keys() & {name for it in nodes for name in re.findall(r"(?<![\w.])\w+", ast.unparse(it))}
