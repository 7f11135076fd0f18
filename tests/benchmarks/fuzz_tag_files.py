"""Feed each reader of tags damaged files. Anything but a clean error stops the run."""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random

from tests.exchange.damage import SAMPLES, damaged, read_or_refuse


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time for each sample")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random = Random(arguments.seed)
    print("| sample | damaged copies | read | refused |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, sample in SAMPLES.items():
            path, outcomes = Path(scratch, name), []
            end = time.process_time() + arguments.seconds
            while time.process_time() < end:
                path.write_bytes(data := damaged(sample, random))
                try:
                    outcomes.append(read_or_refuse(path))
                except Exception as error:
                    error.add_note(f"{name} held {data!r}")
                    raise
            read = sum(outcomes)
            print(f"| {name} | {len(outcomes)} | {read} | {len(outcomes) - read} |", flush=True)


if __name__ == "__main__":
    main()
