"""From JPEG to features: `annotool index` against transformers on PyTorch, on the same cores.

python -m tests.benchmarks.encoders PHOTO_FOLDER TORCH_PYTHON [--count 400] [--camera]

Our time is all of indexing: starting, scanning, thumbnails, basic views, and the one encoder. The
peer's starts when its model is loaded and warm. Memory is read from /proc, so this needs Linux.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download

from annotool.features.encoders.prepare import prepare
from annotool.features.encoders.published import DINOV2, SIGLIP2
from annotool.media.pool import usable_cores
from annotool.progress import silent
from tests.benchmarks import thumbnails
from tests.benchmarks.results import print_table

PEER = Path(__file__).with_name("encoder_peer.py")


def published_folder(model):
    """Return the model's files with those that only transformers needs, downloading them."""
    patterns = ["*.json", "*.model", "*.safetensors"]
    return Path(
        snapshot_download(model.repository, revision=model.revision, allow_patterns=patterns)
    )


def resident_bytes(process):
    """Return the memory of a process and all below it."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
        lists = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
        return pages * os.sysconf("SC_PAGESIZE") + sum(map(resident_bytes, "".join(lists).split()))
    return 0


def run(*command):
    """Return a command's seconds on the clock and on the processors, and its peak memory in MB."""
    start, used, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    threads = {name: str(usable_cores()) for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS")}
    with subprocess.Popen(list(map(str, command)), env=os.environ | threads) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed.")
    return np.array([time.perf_counter() - start, sum(os.times()[2:4]) - used]), peak // 10**6


def measure(folder, torch_python):
    """Yield a row of the table for each model."""
    count, result = len(list(folder.iterdir())), folder.parent / "peer.npz"
    index = sys.executable, "-m", "annotool", "index", folder, "--encoder"
    decoding, decoding_peak = run(*index, "none")
    for model, choice in ((DINOV2, "fast"), (SIGLIP2, "best")):
        source = published_folder(model)
        prepare(model, silent)
        encoding, peak = run(*index, choice)
        _, peer_peak = run(torch_python, PEER, source, folder, result, usable_cores())
        with np.load(result) as stored:
            ours, theirs = decoding + encoding, stored["seconds"]
        rates = float(count / ours[0]), float(count / theirs[0])
        yield [model.view, *rates, *(theirs / ours).tolist(), max(peak, decoding_peak), peer_peak]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("torch_python", help="a Python with torch, transformers and Pillow")
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--camera", action="store_true", help="make 12 to 24 megapixel mosaics")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        if arguments.camera:
            thumbnails.build(arguments.photos, folder, arguments.count, previews=False)
        else:
            for path in sorted(arguments.photos.glob("*.jpg"))[: arguments.count]:
                shutil.copy(path, folder)
        rows = list(measure(folder, arguments.torch_python))
    header = [
        "model",
        "photos a second",
        "PyTorch",
        "times as fast",
        "by CPU time",
        "MB",
        "PyTorch",
    ]
    print_table(f"JPEG to features, {usable_cores()} cores", header, rows)


if __name__ == "__main__":
    main()
