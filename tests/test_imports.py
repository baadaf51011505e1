"""Imports point one way, between the folders and between the modules."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("derive/**/*.py")
}
SHARED = {"arrays", "cores", "errors", "files", "losses"}
ALGEBRA = {"formula", "algebra", "analysis", "algebra.simplify", "algebra.normal"}
COMPILED = {*ALGEBRA, "latex", "calculus", "codegen"}
BELOW = {
    "formula": set(),
    "documents": set(),
    "evaluate": {"formula"},
    "latex": {"formula", "evaluate"},
    "algebra": {"formula"},
    "analysis": {"formula", "algebra"},
    "algebra.simplify": {"formula", "algebra", "analysis"},
    "algebra.normal": {"formula", "algebra", "analysis"},
    "calculus": {*ALGEBRA, "evaluate"},
    "render": {"formula", "latex", "calculus"},
    "checking": {*ALGEBRA, "evaluate", "latex", "calculus", "documents"},
    "codegen": {*ALGEBRA, "calculus"},
    "binding": {*ALGEBRA, "latex", "codegen"},
    "optimize": {*COMPILED, "binding"},
    "codegen.export": {*COMPILED, "binding", "optimize"},
    "models": {*COMPILED, "binding", "optimize"},
}


def layer(module):
    """The innermost folder of a module that is a layer, or else its name at the top level."""
    parts = module.split(".")[1:]
    return ".".join(parts[:2] if ".".join(parts[:2]) in BELOW else parts[:1])


def imports(nodes):
    """Pairs of a module of the package and a name taken from it."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                yield (module, "") if module in MODULES else (node.module, alias.name)


TREES = {name: ast.parse(path.read_text(encoding="utf-8")) for name, path in MODULES.items()}


@pytest.mark.parametrize("folder", BELOW)
def test_a_folder_imports_only_those_below_it(folder):
    trees = [tree for name, tree in TREES.items() if layer(name) == folder]
    used = {layer(module) for tree in trees for module, _ in imports(ast.walk(tree))}
    assert used <= {folder, *BELOW[folder], *SHARED}


def test_no_modules_import_each_other():
    """Imports inside functions and for type checking count too."""
    graph = {name: {module for module, _ in imports(ast.walk(tree))} for name, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_private_name_is_imported():
    assert not [name for tree in TREES.values() for _, name in imports(ast.walk(tree)) if name.startswith("_")]


def test_no_two_modules_share_a_name():
    counts = Counter(path.name for path in MODULES.values() if path.name != "__init__.py")
    assert not [name for name, count in counts.items() if count > 1]
