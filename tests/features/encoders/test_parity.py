"""The published models against transformers. Set ANNOTOOL_TORCH_PYTHON to run it; it downloads."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from annotool.features.encoders.photos import squash
from annotool.features.encoders.published import DINOV2, GRAPH_FILE, SIGLIP, SIGLIP2
from annotool.features.encoders.regions import embed_regions
from annotool.features.encoders.runtime import Tower
from annotool.features.encoders.texts import TextTower
from annotool.features.encoders.towers import CLASS_SHARE, write_tower
from tests.benchmarks.encoders import PEER, published_folder
from tests.media.pictures import photo_folder

TORCH_PYTHON = os.environ.get("ANNOTOOL_TORCH_PYTHON")
TEXTS = [
    "A photo of a dog.",
    "  Café,  Wien (1st)!",
    "black/white <b> & more",
    "富士山",
    "Straßenbahn, ЧЕЛОВЕК 🐕",
    "long " * 99,
]

pytestmark = pytest.mark.skipif(not TORCH_PYTHON, reason="needs a Python with transformers")


def cosines(ours, theirs):
    return np.vecdot(ours, theirs) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)


@pytest.mark.parametrize("model", [DINOV2, SIGLIP, SIGLIP2], ids=lambda model: model.view)
def test_outputs_equal_those_of_transformers(tmp_path, model):
    source, photos = published_folder(model), photo_folder(tmp_path / "photos", 3)
    texts = TEXTS if model.text_tower else []
    subprocess.run(
        [TORCH_PYTHON, PEER, source, photos, tmp_path / "peer.npz", "1", *texts], check=True
    )
    with np.load(tmp_path / "peer.npz") as stored:
        theirs = dict(stored)
    pictures = [squash(Image.open(path)) for path in sorted(photos.iterdir())]
    expected = theirs["photos"] if model.text_tower else [CLASS_SHARE, 1] @ theirs["photos"]

    for quantised, least in ((False, 0.999), (True, 0.95)):
        for tower in model.towers:
            (tmp_path / tower).mkdir(exist_ok=True)
            write_tower(tower, source, tmp_path / tower, quantised)
        towers = [Tower(tmp_path / tower / GRAPH_FILE, threads=1) for tower in model.photo_towers]
        if model.has_regions:
            ours = [embed_regions(pixels, *towers)[0] for pixels in pictures]
        else:
            ours = list(map(towers[0], pictures))
        assert cosines(ours, expected).min() > least
        del towers

        if model.text_tower:
            shutil.copy(source / model.tokenizer, tmp_path / model.text_tower)
            tower = TextTower(tmp_path / model.text_tower / GRAPH_FILE, model.tokenizer)
            assert [tower.token_ids(text)[0].tolist() for text in texts] == theirs["ids"].tolist()
            assert cosines(list(map(tower, texts)), theirs["texts"]).min() > least
            del tower
