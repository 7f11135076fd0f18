"""The hand-over report: one HTML file that needs nothing beside it. Any thread may call."""

import base64
import io
from collections.abc import Iterator, Sequence
from datetime import date
from html import escape
from typing import TextIO

import numpy as np

from annotool import __version__
from annotool.arrays import BoolArray, IntArray
from annotool.catalog.finishes import read_finishes
from annotool.catalog.labels import Labels
from annotool.catalog.rules import implied_yeses
from annotool.catalog.sittings import read_authors
from annotool.catalog.vocabulary import TagId
from annotool.media.thumbnails import Thumbnails
from annotool.progress import Report, silent
from annotool.terms import Verdict
from annotool.workspace.curating.finishing import (
    TagStage,
    TagStatus,
    range_text,
    tag_statuses,
)
from annotool.workspace.curating.reviewing import reachable
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.privacy import private_tags, tags_to_write
from annotool.workspace.wording import counted
from annotool.workspace.workspace import Workspace

MOST_ILLUSTRATED = 200
"""Tags with pictures, the commonest. They take about 80 KB each."""

_PICTURES = 8
_SIDE = 160
_COLUMNS = ("Tag", "State", "Found", "Guessed", "Rejected", "Left", "Precision", "Recall")
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3em .7em; border-bottom: 1px solid #8884; text-align: right }
tr > :nth-child(-n+2) { text-align: left }
section { break-inside: avoid; margin-top: 2em }
h3, h4 { margin: .6em 0 .2em } h4, .quiet { font-weight: normal; opacity: .75 }
img { height: 96px; margin: 0 4px 4px 0; border-radius: 3px }
"""
_METHOD = """<b>Found</b> counts the photos that were given the tag, or one inside it, by hand, in
review or by an import. <b>Guessed</b> ones were accepted in bulk, and nobody has looked at them.
<b>Left</b> estimates how many undecided photos have the tag: the model's confidences are corrected
by the answers to photos that review pages drew by chance. <b>Precision</b> is the share of the
found and guessed photos that is right; the errors among guesses are estimated from a random spot
check. <b>Recall</b> is the share of all photos that should have the tag that do. The ranges for
photos left and for wrong guesses are made to hold the truth nine times in ten, and those for
precision and recall follow from their ends. The curator's own slips are not measured: the low ends
allow for one wrong yes and one wrong no in every twenty photos found.
<b>Finished</b> is the curator's word, and new photos reopen it."""


def write_report(
    workspace: Workspace, suggestions: Suggestions, out: TextIO, report: Report = silent
) -> None:
    """Write each tag's state, counts, estimates and sample pictures. Private tags stay out."""
    labels, present = reachable(workspace)
    vocabulary = labels.vocabulary
    standing = labels.standing()
    standing = standing[
        ~np.isin(standing.tags, private_tags(vocabulary)) & present[standing.photos]
    ]
    used = {*standing.tags.tolist(), *implied_yeses(standing, vocabulary)[1].tolist()}
    used.update(read_finishes(workspace.catalog.database))
    tags = [tag for tag in tags_to_write(vocabulary) if tag in used]
    statuses = list(tag_statuses(workspace, suggestions, tags, report))
    commonest = sorted(statuses, key=lambda each: -each.progress.found - each.progress.guessed)
    illustrated = {status.tag for status in commonest[:MOST_ILLUSTRATED]}

    title = escape(f"Tags of {workspace.folder.name}")
    finished = sum(status.stage is TagStage.FINISHED for status in statuses)
    facts = f"{counted(int(present.sum()), 'photo')}, {counted(len(statuses), 'tag')} in use"
    facts += f", {finished:,} finished."
    if authors := read_authors(workspace.catalog.database):
        facts += f" Decided by {escape(', '.join(authors))}."
    out.write(
        f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>
<p>{facts} <span class="quiet">Written on {date.today()} by annotool {__version__}.</span></p>
<table>
<tr>{"".join(f"<th>{column}</th>" for column in _COLUMNS)}</tr>
"""
    )
    for status in statuses:
        name, cells = _name(labels, status.tag), _cells(status, labels, present)
        link = f'<a href="#tag-{status.tag}">{name}</a>' if status.tag in illustrated else name
        out.write(f"<tr>{''.join(f'<td>{cell}</td>' for cell in (link, *cells))}</tr>\n")
    out.write(f"</table>\n<h2>Method</h2>\n<p>{_METHOD}</p>\n<h2>Samples</h2>\n")
    if len(illustrated) < len(statuses):
        out.write(f"<p>For the {MOST_ILLUSTRATED} commonest tags.</p>\n")
    yes_photos, yes_tags = implied_yeses(standing, vocabulary)
    for done, status in enumerate(each for each in statuses if each.tag in illustrated):
        report("Adding pictures", done, len(illustrated))
        # A photo that has the tag only through a private one inside it is not shown.
        tagged = np.unique(yes_photos[yes_tags == status.tag])
        out.writelines(_section(workspace, suggestions, status, tagged))
    out.write("</html>\n")


def _name(labels: Labels, tag: TagId) -> str:
    return " › ".join(f"<bdi>{escape(part)}</bdi>" for part in labels.vocabulary.path(tag))


def _cells(status: TagStatus, labels: Labels, present: BoolArray) -> Sequence[str]:
    progress, state = status.progress, status.stage.value
    if status.stage is TagStage.FINISHED and status.finish is not None:
        state += f" {date.fromtimestamp(status.finish.time)}"
    rejected = np.count_nonzero(present & (labels.column(status.tag) == Verdict.NO))
    counts = (f"{count:,}" for count in (progress.found, progress.guessed, rejected))
    return state, *counts, status.left_text, str(status.precision or "–"), str(status.recall or "–")


def _section(
    workspace: Workspace, suggestions: Suggestions, status: TagStatus, tagged: IntArray
) -> Iterator[str]:
    (labels, present), tag = reachable(workspace), status.tag
    yield f'<section id="tag-{tag}">\n<h3>{_name(labels, tag)}</h3>\n'
    if (finish := status.finish) is not None:
        since = f" {counted(status.new_photos, 'new photo')} reopened it." * bool(status.new_photos)
        yield (
            f"<p>Finished on {date.fromtimestamp(finish.time)}, with {finish.found:,} tagged and "
            f"{range_text(finish.left_range)} left.{since}</p>\n"
        )
    tagged = np.random.default_rng(tag).permutation(tagged)
    is_found = labels.confirmed(tagged, tag)[:, 0] == Verdict.YES
    undecided = np.flatnonzero(present & (labels.column(tag) == Verdict.UNKNOWN))
    likeliest = undecided[np.argsort(-suggestions.column(tag, labels)[undecided])]
    wrong = range_text(status.progress.wrong_guesses_range)
    for heading, photos in (
        ("Found, drawn at random", tagged[is_found]),
        (f"Guessed, drawn at random; {wrong} of all are wrong", tagged[~is_found]),
        ("Undecided, the likeliest", likeliest if status.has_estimate else likeliest[:0]),
    ):
        if len(photos):
            yield f"<h4>{heading}</h4>\n"
            yield from (_picture(workspace, photo) for photo in photos[:_PICTURES].tolist())
    yield "</section>\n"


def _picture(workspace: Workspace, photo: int) -> str:
    """It is made from the thumbnail, so none of the file's metadata goes with it."""
    picture = Thumbnails(workspace.cache).load(workspace.photos.key(photo))
    if picture is None:
        return ""
    picture.thumbnail((_SIDE, _SIDE))
    picture.save(encoded := io.BytesIO(), "JPEG", quality=75)
    name = escape(workspace.name(photo).encode(errors="replace").decode())
    content = base64.b64encode(encoded.getvalue()).decode()
    return f'<img alt="{name}" title="{name}" src="data:image/jpeg;base64,{content}">\n'
