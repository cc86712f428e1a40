"""A digest of what a function computes, which is the same in every session.

A pickle will not do: it holds line numbers, the names of a notebook's cells and the order of sets.
"""

from __future__ import annotations

import ast
import copyreg
import dis
import hashlib
import importlib.util
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
# What a class or a module holds that decides no result.
_INCIDENTAL = {
    "__builtins__", "__cached__", "__dict__", "__doc__", "__file__", "__firstlineno__", "__loader__", "__module__",
    "__slotnames__", "__spec__", "__warningregistry__", "__weakref__", "_abc_impl",
}  # fmt: skip


def is_own(file: str) -> bool:
    """Tell whether a file is no part of an installed package."""
    return not file.startswith(_INSTALLED) and not {"site-packages", "dist-packages"} & set(Path(file).parts)


def is_own_script(module: Any) -> bool:
    """Tell whether a module is one file of Python that is not installed."""
    fields = vars(module) if type(module) is types.ModuleType else {}
    file = fields.get("__file__") or ""
    return fields.get("__package__") == "" and file.endswith(".py") and is_own(file)


def fingerprint(value: Any, in_memory: set[str]) -> str:
    """Digest a value, with the code, constants, closures and globals that it reaches.

    The named modules count as they are in memory, the user's others by their files, and installed ones by name.
    """
    return _Walk(in_memory).digest(value).hex()[:24]


class _Walk:
    def __init__(self, in_memory: set[str]) -> None:
        self.in_memory = in_memory
        self.seen: dict[int, tuple[Any, bytes]] = {}  # holding each value keeps its id from being used again
        self.imports: set[str] = set()

    def digest(self, value: Any) -> bytes:
        if value is None or type(value) in (bool, int, float, complex, str):
            value = f"{type(value).__name__} {value!r}".encode()
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if id(value) not in self.seen:
            self.seen[id(value)] = value, b"a cycle"
            digests = [self.digest(part) for part in self.parts(value)]
            if isinstance(value, set | frozenset):
                digests.sort()
            kind = type(value).__qualname__.encode()
            self.seen[id(value)] = value, hashlib.sha256(kind + b"".join(digests)).digest()
        return self.seen[id(value)][1]

    def parts(self, value: Any) -> Any:
        if type(value) in (list, tuple) or isinstance(value, set | frozenset):
            return value
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if isinstance(value, types.CodeType):
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            steps = [(step.opname, step.argval) for step in dis.get_instructions(value) if step.opname != "NOP"]
            return arguments, steps, getattr(value, "co_exceptiontable", None)
        if isinstance(value, types.FunctionType):
            return self.of_function(value)
        if isinstance(value, type | types.ModuleType):
            module = value.__module__ if isinstance(value, type) else value.__name__
            if module not in self.in_memory:
                return module, value.__name__, self.sources(module)
            members = {name: member for name, member in vars(value).items() if name not in _INCIDENTAL}
            return getattr(value, "__bases__", ()), members
        if isinstance(value, property):
            return [value.fget]
        if hasattr(value, "__wrapped__") and type(value).__module__ not in self.in_memory:
            return [value.__wrapped__]  # such as a cache, or a compiler's dispatcher
        if value is np.random.random.__self__:  # type: ignore[attr-defined]
            return []  # SciPy's distributions hold this generator, whose state differs in each session
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except TypeError:  # cloudpickle has its own way for some, such as a cached_property
            return [getattr(value, "__dict__", None)]
        if isinstance(reduced, str):
            return reduced, self.sources(getattr(value, "__module__", None) or "")
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]

    def of_function(self, f: types.FunctionType) -> list[Any]:
        closure = [_contents(cell) for cell in f.__closure__ or ()]
        module = f.__globals__.get("__name__") or "__main__"
        if module in sys.modules and module not in self.in_memory:
            return [module, f.__qualname__, closure, f.__defaults__, self.sources(module)]
        steps = list(_instructions(f.__code__))
        used = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})
        imported = [self.sources(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        variables = {name: f.__globals__[name] for name in used if name in f.__globals__ and name not in _INCIDENTAL}
        return [f.__code__, f.__defaults__, f.__kwdefaults__, vars(f), closure, variables, imported]

    def sources(self, module: str) -> list[Any]:
        """Return the files of a package of the user's own, and of those that it imports, the first time."""
        package = module.partition(".")[0]
        if package in self.imports or package in ("", "__main__", "emucal", "emucal_plugin"):
            return []
        self.imports.add(package)
        try:
            spec = importlib.util.find_spec(package)
        except ValueError:  # it was made in memory
            spec = None
        if spec is None:
            return []
        files = [Path(spec.origin)] if spec.origin and spec.has_location and is_own(spec.origin) else []
        for folder in filter(is_own, spec.submodule_search_locations or ()):
            files += sorted(file for file in Path(folder).rglob("*") if file.suffix in (".py", ".so"))
        return [self.of_script(file) if file.suffix == ".py" else file.read_bytes() for file in files]

    def of_script(self, file: Path) -> Any:
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError:  # so the function cannot be importing it
            return None
        names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
        return ast.dump(tree), [self.sources(name) for name in names]


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # it is not yet assigned
        return None
