"""The everyday subjects that name a collection's themes where it has no keyword list."""

from functools import cache
from importlib.resources import files


@cache
def everyday_subjects() -> tuple[str, ...]:
    lines = files("annotool.features.encoders").joinpath("subjects.txt").read_text("utf-8")
    wanted = [line for line in lines.splitlines() if line and not line.startswith("#")]
    return tuple(term.strip() for line in wanted for term in line.split(","))
