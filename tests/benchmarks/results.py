"""Finished measurements, kept on disk so that a benchmark repeats only what is asked for."""

import argparse
import json
import re
import sys
import time
from pathlib import Path

from annotool.atomic import replacing


class Results:
    """One JSON file for each (method, case).

    Methods that match `redo` are measured again. With `methods`, no others are ever measured: what
    is not kept of them is None.
    """

    def __init__(self, folder: Path, redo: str | None, methods: str = ""):
        self.methods = methods
        self.folder = folder
        self.redo = redo
        self.fresh = set()
        folder.mkdir(parents=True, exist_ok=True)

    def get(self, method, case, measure):
        path = self.folder / (re.sub(r"[^\w.-]+", "-", f"{method} {case}") + ".json")
        stale = self.redo and re.search(self.redo, method) and path not in self.fresh
        if not re.search(self.methods, method):
            return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
        if stale or not path.exists():
            start = time.process_time()
            result = measure()
            with replacing(path) as draft:
                draft.write_text(json.dumps(result), encoding="utf-8")
            self.fresh.add(path)
            print(f"{method}, {case}: {time.process_time() - start:.1f} s", file=sys.stderr)
        return json.loads(path.read_text(encoding="utf-8"))


def argument_parser(description):
    """Return a parser with the arguments that every benchmark with kept results takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("results", type=Path, help="where finished measurements are kept")
    parser.add_argument("--redo", metavar="REGEX", help="measure the methods that match again")
    parser.add_argument("--methods", metavar="REGEX", default="", help="measure no others")
    return parser


def print_table(title, header, rows):
    """Print a Markdown table. Floats get one decimal; format other precisions beforehand."""
    print(f"\n## {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        cells = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row]
        cells = ["-" if cell == "nan" else cell for cell in cells]
        print("| " + " | ".join(cells) + " |", flush=True)
