"""A simulated curator reviews every tag through `open_collection`.

    python -m tests.benchmarks.reviewing DATASET PHOTOS

DATASET holds `labels.csv`. PHOTOS is that set's folder, indexed with `--encoder best`, whose cache
is borrowed and whose catalog is left alone.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

import annotool
from annotool.workspace.learning.tag_matches import tag_matches
from tests.benchmarks.opening import true_tags

CHECKPOINTS = (0, 1, 2, 4, 8, 16, 32, 64)
FITS = {"always": range(100), "sometimes": CHECKPOINTS, "once": (0,)}
"""After which rounds of pages the curator calls `learn`. Quick updates follow all the others."""
BANDS = (0.3, 0.6, 0.8)
ACCEPT_FROM = (0.5, 0.8)
PAGE_SIZE = 24
UNLIKELY_THINGS = (
    "submarine,volcano,penguin,chess board,tractor,igloo,harp,kangaroo,lighthouse,microscope,"
    "walrus,rocket launch"
)
MEANINGLESS = "series-B,xq7,todo,batch 12,misc,keep,client A,IMG,zzkw,project-x,favourites,2019"


@contextmanager
def untagged(photos):
    with tempfile.TemporaryDirectory() as library:
        cache = Path(library, "cache")
        shutil.copytree(photos / ".annotool/cache/features", cache / "features")
        (cache / "thumbnails").symlink_to((photos / ".annotool/cache/thumbnails").resolve())
        with annotool.open_collection(photos, library) as collection:
            collection.index(encoder="best")
            yield collection


class Curator:
    """Knows the truth, and gives the wrong answer to a share of the questions."""

    def __init__(self, collection, truth, start, slips, seed):
        self.collection, self.slips = collection, slips
        self.random = np.random.default_rng(seed)
        if start == "example":
            truth = {f"series-{number}": files for number, files in enumerate(truth.values())}
        self.truth = truth
        collection.add_tags(list(truth))
        for tag, files in truth.items() if start == "example" else ():
            collection.add_tags(tag, files=self.random.choice(sorted(files)))
        self.looks = defaultdict(list)
        """For each photo shown: whether it has the tag, got a yes, and had its mark corrected."""

    def says_yes(self, tag, page):
        slipped = self.random.random(len(page)) < self.slips
        return [
            item.file
            for item, slip in zip(page, slipped, strict=True)
            if (item.file in self.truth[tag]) != slip
        ]

    def review(self, tag):
        page = self.collection.review(tag, PAGE_SIZE)
        yes = self.says_yes(tag, page)
        self.collection.answer(page, yes)
        self.looks[tag] += [
            (item.file in self.truth[tag], item.file in yes, item.marked != (item.file in yes))
            for item in page
        ]

    def work(self, tag):
        """Return the wrong photos and the corrections until 80% is found, or None if it is not."""
        right, yes, corrected = np.array(self.looks[tag], bool).reshape(-1, 3).T
        wanted = 0.8 * len(self.truth[tag]) - tag.startswith("series-")
        if (last := np.searchsorted(np.cumsum(right & yes), wanted)) == len(right):
            return None
        page_end = -(-(last + 1) // PAGE_SIZE) * PAGE_SIZE
        return [[np.sum(~right[:end]), np.sum(corrected[:end])] for end in (last + 1, page_end)]

    def check(self):
        """Return a line of figures on how true the numbers on screen are."""
        bands, ranges, accepts, yields = np.zeros((3, len(BANDS) + 1)), [], [], []
        for tag, files in self.truth.items():
            undecided = self.collection.confidences(tag)
            shown = np.array(list(undecided.values()))
            right = np.array([file in files for file in undecided], bool)
            band = np.digitize(shown, BANDS)
            bands += [np.bincount(band, values, 4) for values in (np.ones(len(band)), shown, right)]
            progress = self.collection.progress(tag)
            ranges.append((*progress.left_range, right.sum()))
            page = self.collection.review(tag, PAGE_SIZE)
            yields.append((progress.next_yield, sum(item.file in files for item in page)))
            for lowest in ACCEPT_FROM:
                if np.sum(shown >= lowest) >= 40:
                    accepts.append(self.accept(tag, lowest, undecided))
        counts, shown, right = bands[:, 1:]
        cells = [
            f"{s / n:.2f}/{r / n:.2f} ({n:.0f})" if n else "-"
            for n, s, r in zip(counts, shown, right, strict=True)
        ]
        return [*cells, *held(ranges), *held(accepts), "{:.0f}/{:.0f}".format(*np.sum(yields, 0))]

    def accept(self, tag, lowest, undecided):
        """Try a bulk accept, and take it back."""
        check = self.collection.spot_check(tag, lowest)
        self.collection.accept(check, self.says_yes(tag, check))
        guesses = {file for file, value in undecided.items() if value >= lowest}
        wrong = guesses - {item.file for item in check} - self.truth[tag]
        bounds = self.collection.progress(tag).wrong_guesses_range
        self.collection.undo()
        return *bounds, len(wrong)


def held(ranges):
    if not ranges:
        return "-", "-"
    low, high, truth = np.array(ranges).T
    share = np.mean((low <= truth) & (truth <= high))
    return f"{share:.0%} of {len(truth)}", f"{np.median((high + 3) / (low + 3)):.1f}"


def first_pages(curator):
    """Print how true the marks and the numbers are before any page."""
    collection = curator.collection
    collection.learn()
    print(0, *curator.check(), sep=" | ")
    wrong = {
        tag: sum(item.marked != (item.file in files) for item in collection.review(tag, PAGE_SIZE))
        for tag, files in curator.truth.items()
    }
    worst = {tag: wrong[tag] for tag in sorted(wrong, key=wrong.get)[-4:]}
    print(f"wrong marks a first page: {np.mean(list(wrong.values())):.1f}; the most: {worst}")
    for names in (UNLIKELY_THINGS.split(","), MEANINGLESS.split(",")):
        collection.add_tags(names)
        collection.learn()
        marked = {n: sum(item.marked for item in collection.review(n, PAGE_SIZE)) for n in names}
        print(f"marked: {np.mean(list(marked.values())):.1f} a page; {marked}")


def ridge_work(collection, truth, tags):
    """Review likeliest first with a ridge that corrects the same name scores on the same views.

    It also gets a view for each tag: the regions that match the name best.

    Returns the wrong photos until 80% is found, with the best of six settings in hindsight.
    """
    workspace, files = collection.workspace, collection.workspace.photos.paths
    vocabulary, views = workspace.labels.vocabulary, workspace.views.current()
    ids = [vocabulary.find((tag,)) for tag in truth]
    matches = tag_matches(workspace, workspace.labels, ids, len(files))
    names = (matches.scores - matches.scores.mean(axis=0)) / matches.scores.std(axis=0)
    shared = [normalize(view - view.mean(axis=0)) for view in views.arrays if view.shape[1] >= 512]

    def of_tag(tag):
        column = list(truth).index(tag)
        regions = matches.index.attended(np.arange(len(files)), matches.directions[column])
        rows = np.hstack([*shared, normalize(regions - regions.mean(axis=0))])
        problem = rows / (len(shared) + 1) ** 0.5, np.isin(files, list(truth[tag]))
        return [wrong(*problem, penalty, slope * names[:, column]) for penalty, slope in settings]

    def wrong(rows, right, penalty, prior):
        seen, scores = np.zeros(0, int), prior.copy()
        while right[seen].sum() < 0.8 * right.sum():
            scores[seen] = -np.inf
            seen = np.append(seen, np.argsort(-scores)[:PAGE_SIZE])
            scores = prior + Ridge(penalty).fit(rows[seen], right[seen] - prior[seen]).predict(rows)
        last = np.searchsorted(np.cumsum(right[seen]), 0.8 * right.sum())
        return np.sum(~right[seen[:last]]), np.sum(~right[seen])

    settings = [(penalty, slope) for penalty in (1, 3) for slope in (0.05, 0.1, 0.2)]
    return min(np.sum(list(map(of_tag, tags)), axis=0).tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--start", choices=["names", "example"], default="names")
    parser.add_argument("--pages", type=int, default=16)
    parser.add_argument("--slips", type=float, default=0, help="the share of wrong answers")
    parser.add_argument("--learn", choices=list(FITS), default="always")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", action="store_true", help="find 80%% of the 2nd to 40th tags")
    parser.add_argument("--ridge", action="store_true", help="with --work: also the ridge")
    parser.add_argument("--first", action="store_true", help="only the first pages")
    options = parser.parse_args()
    truth = true_tags(options.dataset)
    with untagged(options.photos) as collection:
        curator = Curator(collection, truth, options.start, options.slips, options.seed)
        tags = list(curator.truth)[1:40] if options.work else list(curator.truth)
        if not options.work:
            print(
                "pages | shown/right from 0.3 | 0.6 | 0.8 | left, width | mistakes, width | yield"
            )
        if options.first:
            first_pages(curator)
            return
        for pages in range(100 if options.work else options.pages + 1):
            due = [tag for tag in tags if not (options.work and curator.work(tag))]
            if not due:
                break
            if pages in FITS[options.learn]:
                collection.learn()
            if pages in CHECKPOINTS[2:] and not options.work:
                print(pages, *curator.check(), sep=" | ", flush=True)
            for tag in due:
                curator.review(tag)
        if options.work:
            exact, whole = np.sum([curator.work(tag) for tag in tags], axis=0).tolist()
            print(f"wrong photos, corrections: {exact}; to the end of each last page: {whole}")
        if options.ridge:
            print(f"ridge, wrong photos: {ridge_work(collection, truth, tags)}")


if __name__ == "__main__":
    main()
