import numpy as np
from PIL import Image

from tests.clusters import NAMES, clustered_rows


def test_check_lists_a_misplaced_tag_on_both_sides(tmp_path, annotool):
    photos, files = tmp_path / "photos", [f"{number:02}.png" for number in range(60)]
    photos.mkdir()
    for file, pixels in zip(files, np.random.default_rng(0).random((60, 32, 32, 3)), strict=True):
        Image.fromarray((255 * pixels).astype(np.uint8)).save(photos / file)
    np.savez(tmp_path / "features.npz", files=files, look=clustered_rows(60))
    annotool("index", photos, "--features", tmp_path / "features.npz")
    assert annotool("check", photos).stdout == "file,tag,verdict,confidence\n"

    rows = [f"{file},{NAMES[n % 3] if n != 3 else 'city'}\n" for n, file in enumerate(files)]
    (tmp_path / "tags.csv").write_text("file,tags\n" + "".join(rows))
    annotool("import", photos, tmp_path / "tags.csv", "--complete")
    lines = [line.rsplit(",", 1) for line in annotool("check", photos).stdout.splitlines()[1:]]
    confidences = {pair: float(confidence) for pair, confidence in lines}
    assert confidences.keys() == {"03.png,beach,no", "03.png,city,yes"}
    assert confidences["03.png,city,yes"] < 0.5 < confidences["03.png,beach,no"]
