"""What a SKOS thesaurus costs: its import, and rounds of a new tag and a done mark."""

import argparse
import random
import resource
import string
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import annotool
from annotool.gui.state.completion import Completion
from annotool.workspace.curating import tagging
from tests.media.pictures import photo_folder


def write_thesaurus(path, terms):
    """Write a tree with ten terms below each, and a synonym and a scope note for each term."""
    chance = random.Random(0)
    with path.open("w") as file:
        file.write("@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:term:> .\n")
        for term in range(terms):
            name, other = ("".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(2))
            broader = f"; s:broader :t{term // 10}" * (term >= 10)
            labels = f's:prefLabel "{name}"@en; s:altLabel "{other}"; s:scopeNote "Use for {name}."'
            file.write(f":t{term} a s:Concept; {labels}{broader} .\n")


@contextmanager
def measured(what, times=1):
    start = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{what}: {(time.process_time() - start) / times * 1000:,.0f} ms of CPU, peak {peak} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terms", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = photo_folder(Path(scratch, "photos"), arguments.rounds)
        write_thesaurus(thesaurus := Path(scratch, "thesaurus.ttl"), arguments.terms)
        with annotool.open_collection(folder) as collection:
            workspace = collection.workspace
            with measured("index"):
                collection.index(encoder="none")
            with measured("import, without parsing"):
                collection.import_tags(thesaurus)
            with measured("a new tag and a done mark", arguments.rounds):
                for photo in range(arguments.rounds):
                    tagging.add_tags(workspace, photo, [(f"new {photo}",)])
                    tagging.set_done(workspace, photo, True)
            with measured("a key typed", 5):
                for length in range(1, 6):
                    Completion(workspace.labels.vocabulary).offers("tigre"[:length])
            with measured("undo a new tag"):
                collection.undo(), collection.undo()
            with measured("learn"):
                collection.learn()
            with measured("backup"):
                collection.export(backup := Path(scratch, "backup.jsonl"))
            for path in (workspace.location.catalog, backup):
                print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")
        with measured("open"), annotool.open_collection(folder) as collection:
            collection.status()


if __name__ == "__main__":
    main()
