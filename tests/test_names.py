"""One name, one job."""

import ast
from collections import Counter
from pathlib import Path

import ordinate

MODULES = [path for path in Path(ordinate.__file__).parent.rglob("*.py") if path.name != "__init__.py"]


def test_no_two_modules_or_classes_share_a_name():
    nodes = (node for path in MODULES for node in ast.parse(path.read_text(encoding="utf-8")).body)
    names = Counter([path.name for path in MODULES] + [node.name for node in nodes if isinstance(node, ast.ClassDef)])
    assert [name for name, uses in names.items() if uses > 1] == []
