import csv
import io

from annotool.workspace.sample.making import make_sample
from annotool.workspace.sample.scenes import draw_scene


def test_sample_opens_with_tags_and_mostly_right_suggestions(tmp_path, annotool):
    folder = make_sample(folder=tmp_path / "sample", count=144)
    suggested = list(csv.DictReader(io.StringIO(annotool("suggest", folder).stdout)))
    some = suggested[:: max(1, len(suggested) // 30)]
    right = [row["tag"] in draw_scene(int(row["file"][7:10]) - 1)[1] for row in some]
    assert len(suggested) > 60
    assert sum(right) > 0.7 * len(right)


def test_making_the_sample_again_keeps_the_curators_work(tmp_path, annotool):
    folder = make_sample(folder=tmp_path / "sample", count=2)
    (tmp_path / "no.csv").write_text("file,tag,verdict\nsample-002.jpg,sunset,no\n")
    assert "sunset" in annotool("export", folder).stdout
    annotool("import", folder, tmp_path / "no.csv", "--overwrite")
    assert "sunset" not in annotool("export", make_sample(folder=folder, count=2)).stdout
