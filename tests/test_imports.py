"""Imports point one way, between the folders and between the modules."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("derive/**/*.py")
}
SHARED = {"cores", "errors", "files", "losses"}
BELOW = {
    "formula": set(),
    "documents": set(),
    "latex": {"formula"},
    "calculus": {"formula"},
    "render": {"formula", "latex", "calculus"},
    "checking": {"formula", "latex", "calculus", "documents"},
    "training": {"formula", "latex", "calculus"},
}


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
    trees = [tree for name, tree in TREES.items() if name.split(".")[1:2] == [folder]]
    used = {module.split(".")[1] for tree in trees for module, _ in imports(ast.walk(tree))}
    assert used <= {folder, *BELOW[folder], *SHARED}


def test_no_modules_import_each_other():
    graph = {name: {module for module, _ in imports(tree.body)} for name, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_private_name_is_imported():
    assert not [name for tree in TREES.values() for _, name in imports(ast.walk(tree)) if name.startswith("_")]
