"""Print the versions of Python that pyproject.toml admits, which must have an upper bound."""

import re
import tomllib
from pathlib import Path

admitted = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
first, beyond = map(int, re.fullmatch(r">=3\.(\d+),<3\.(\d+)", admitted).groups())
print(*(f"3.{minor}" for minor in range(first, beyond)))
