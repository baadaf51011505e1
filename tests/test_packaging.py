"""The wheel holds the whole package, and the declared dependencies are the imported ones."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from derive.cli import main

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def distribution(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_the_dependencies_are_what_the_package_imports():
    modules = {name.partition(".")[0] for path in ROOT.glob("derive/**/*.py") for name in imported(path)}
    providers = packages_distributions()
    used = {distribution(providers[module][0]) for module in modules - sys.stdlib_module_names - {"derive"}}
    extras = [each for extra in ("plot", "sklearn", "dask") for each in PROJECT["optional-dependencies"][extra]]
    assert used == set(map(distribution, PROJECT["dependencies"] + extras))


def test_the_wheel_holds_the_losses_and_the_typing_marker():
    shipped = {Path(file.path) for file in WheelBuilder(str(ROOT)).recurse_included_files()}
    assert {*ROOT.glob("derive/**/*.py"), *ROOT.glob("derive/losses/*.tex"), ROOT / "derive/py.typed"} <= shipped
    assert all(path.is_relative_to(ROOT / "derive") for path in shipped)


def test_the_command_tells_its_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"derive {PROJECT['version']}\n"
