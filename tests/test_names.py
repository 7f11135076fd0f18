import ast
from collections import Counter
from pathlib import Path

import annotool


def test_no_class_name_is_defined_twice():
    sources = (path.read_bytes() for path in Path(annotool.__file__).parent.rglob("*.py"))
    nodes = (node for source in sources for node in ast.parse(source).body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
