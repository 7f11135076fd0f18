import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["python.md", "context-model.md"])
def test_examples_run_in_order(page, folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    text, names = (DOCS / page).read_text(encoding="utf-8"), {}
    examples = list(EXAMPLE.finditer(text))
    assert examples
    for example in examples:
        # The blank lines make a traceback give the line of the page.
        code = "\n" * text.count("\n", 0, example.start(1)) + example[1]
        exec(compile(code, DOCS / page, "exec"), names)
