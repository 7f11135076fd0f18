"""What is in the collection, and has no tag yet: themes, each with photos and a proposed name."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.history import imported_tags
from annotool.catalog.labels import Labels
from annotool.catalog.vocabulary import TagId
from annotool.exchange.spelling import spell_tag
from annotool.progress import Report, silent
from annotool.terms import Box, TagPath, Verdict, name_key, path_key
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.learning.tag_selection import focus_on
from annotool.workspace.workspace import Workspace

MOST_THEMES = 60
PICTURES = 6

_STAGE = "Finding themes"
_DISMISSED = "dismissed themes"
_SHORTEST_LIST = 3
_MOST_COVERING_TAGS = 300


@dataclass(frozen=True, eq=False)
class Theme:
    """path: the proposed tag; empty for a cluster. photos: the most typical first.

    places: where it is seen in the first `PICTURES` photos, as far as that is known.
    """

    path: TagPath
    photos: IntArray
    places: tuple[Box | None, ...] = ()


@dataclass(frozen=True)
class Overview:
    """from_list: the names are an imported list's. unread: its terms that were not yet tried."""

    themes: list[Theme]
    from_list: bool = False
    unread: int = 0


def discover(
    workspace: Workspace,
    suggestions: Suggestions,
    report: Report = silent,
    *,
    seconds: float = math.inf,
    everything: bool = False,
) -> Overview:
    """Return the themes that the vocabulary does not cover, the most useful first.

    seconds: how long to spend on reading new terms of a keyword list; the next call carries on.
    everything: covered and dismissed themes too.
    """
    labels = workspace.labels
    finder = _Finder(workspace, labels, suggestions, report, everything)
    overview = finder.named(seconds)
    if not overview.themes or overview.from_list:
        overview.themes.extend(finder.unnamed(overview.themes))
    return overview


class _Finder:
    def __init__(
        self,
        workspace: Workspace,
        labels: Labels,
        suggestions: Suggestions,
        report: Report,
        everything: bool,
    ) -> None:
        self._workspace, self._labels, self._suggestions = workspace, labels, suggestions
        self._report, self._everything = report, everything
        self._present = workspace.present(workspace.photos)[: labels.photo_count]
        self._dismissed = [] if everything else workspace.catalog.settings.get(_DISMISSED, [])

    def named(self, seconds: float) -> Overview:
        from annotool.features.encoders.terms import everyday_subjects
        from annotool.models.inspection.themes import SAMPLE, named_groups
        from annotool.models.text_prior.matching import RegionIndex

        views = self._workspace.views
        index, encoder = views.region_index(), views.texts()
        if index is None or encoder is None or not encoder.model.is_built:
            return Overview([])
        present = np.flatnonzero(self._present[: len(index.regions)])
        if is_part := len(present) < len(index.regions) / 2:
            index = RegionIndex(index.regions[present])
        ids = present if is_part else np.arange(len(index.regions))
        everyday = encoder.of_subjects(self._report)
        if listed := self._listed_terms():
            vocabulary = self._labels.vocabulary
            paths = list(map(vocabulary.path, listed))
            words = [vocabulary[tag].description or vocabulary[tag].name for tag in listed]
            terms = encoder.of_terms(words, self._report, seconds)
        else:
            paths, terms = [(subject,) for subject in everyday_subjects()], everyday
        is_read = np.isfinite(terms[:, 0])
        usable = np.flatnonzero(is_read & self._wanted(paths, bool(listed)))
        themes, sampled = [], ids[index.some_photos(SAMPLE)]
        if len(usable) and len(sampled):
            given = index, terms[usable], everyday, self._covered(sampled), MOST_THEMES
            for group in named_groups(*given, partial(self._report, _STAGE)):
                assert group.term is not None and group.direction is not None
                if len(rows := group.photos[np.isin(ids[group.photos], present, kind="table")]):
                    places = index.regions[rows[:PICTURES]].places(group.direction)
                    themes.append(Theme(paths[usable[group.term]], ids[rows], tuple(places)))
        return Overview(themes, bool(listed), int(np.count_nonzero(~is_read)))

    def unnamed(self, named: list[Theme]) -> list[Theme]:
        """Return clusters of the photos that are in none of the named themes."""
        from annotool.models.inspection.themes import clusters
        from annotool.models.tuning import THEME_OVERLAP
        from annotool.workspace.learning.geometry_cache import prepared_views

        is_left, learned = self._present.copy(), self._suggestions.learned
        for theme in named:
            is_left[theme.photos] = False
        if learned is not None:
            geometry, alpha = learned.model.geometry_, learned.model.alpha_
        elif is_left.any():
            with prepared_views(self._workspace, self._report) as views:
                geometry, alpha = views.geometry, views.geometry.prior
        else:
            return []
        photos, count = np.flatnonzero(is_left[: len(geometry)]), MOST_THEMES - len(named)
        covered, keys, themes = self._covered(photos), self._workspace.photos.keys, []
        examples = {key for each in self._dismissed for key in each.get("photos", ())}
        for group in clusters(geometry, alpha, photos, count, partial(self._report, _STAGE)):
            members = np.isin(photos, group.photos, kind="table")
            # A cluster has no name to tell it from a tag that most of its photos have.
            is_covered = (covered[:, members].mean(axis=1) > THEME_OVERLAP).any()
            typical = {keys[photo] for photo in group.photos[: 4 * PICTURES].tolist()}
            if not is_covered and len(typical & examples) < min(len(typical), PICTURES) / 2:
                themes.append(Theme((), group.photos))
        return themes

    def _listed_terms(self) -> list[TagId]:
        """Return the imported terms that no photo has yet, if they amount to a keyword list."""
        vocabulary, counts = self._labels.vocabulary, self._labels.yes_counts
        with self._workspace.catalog.database.reading() as connection:
            imported = [tag for tag in imported_tags(connection) if tag in vocabulary]
        imported = [tag for tag in imported if vocabulary[tag].may_be_suggested]
        unused = [tag for tag in imported if not counts[tag]]
        return [] if len(unused) < _SHORTEST_LIST else imported if self._everything else unused

    def _wanted(self, paths: list[TagPath], are_listed: bool) -> BoolArray:
        """Mark the names that are neither dismissed nor those of tags."""
        unwanted = {path_key(each["path"]) for each in self._dismissed if "path" in each}
        if not (are_listed or self._everything):
            for tag in self._labels.vocabulary.values():
                unwanted |= {(name_key(n),) for n in (tag.name, tag.description, *tag.synonyms)}
        return np.array([not unwanted or path_key(path) not in unwanted for path in paths])

    def _covered(self, photos: IntArray) -> BoolArray:
        """Return shape (tags in use, photos): which have the tag or are proposed for it."""
        labels, rows = self._labels, list[BoolArray]()
        counts = labels.yes_counts[labels.vocabulary.ids] * (not self._everything)
        most_used = np.argsort(-counts)[: min(np.count_nonzero(counts), _MOST_COVERING_TAGS)]
        for tag in labels.vocabulary.ids[most_used].tolist():
            self._report(_STAGE, len(rows), len(most_used))
            has = (labels.column(tag) == Verdict.YES) | self._suggestions.proposed(tag, labels)
            rows.append(np.append(has, False)[photos.clip(max=len(has))])
        return np.array(rows, bool).reshape(len(rows), len(photos))


def make_tag(workspace: Workspace, theme: Theme, path: TagPath) -> TagId:
    """Make a theme a tag, with no photo decided. Under a new name, it is described by the old."""
    if (tag := workspace.labels.vocabulary.find(path)) is None:
        with workspace.catalog.action(f"Add “{path[-1]}”") as edit:
            tag = edit.tag(path)
            if theme.path and name_key(theme.path[-1]) != name_key(path[-1]):
                edit.tags.put(replace(edit.tags[tag], description=theme.path[-1]))
    focus_on(workspace.catalog, tag)
    return tag


def dismiss(workspace: Workspace, theme: Theme) -> None:
    """Stop proposing a theme. A cluster is known again by its most typical pictures."""
    keys = [workspace.photos.keys[photo] for photo in theme.photos[:PICTURES].tolist()]
    note = {"path": theme.path} if theme.path else {"photos": keys}
    settings = workspace.catalog.settings
    settings.set(_DISMISSED, [*settings.get(_DISMISSED, []), note])


def dismissed_count(workspace: Workspace) -> int:
    return len(workspace.catalog.settings.get(_DISMISSED, []))


def bring_back_dismissed(workspace: Workspace) -> None:
    workspace.catalog.settings.set(_DISMISSED, [])


def proposals(workspace: Workspace, overview: Overview) -> dict[str, list[str]]:
    """Return each theme's files under its tag as CSV spells it. Private terms are left out."""
    vocabulary, found, clusters = workspace.labels.vocabulary, {}, 0
    for theme in overview.themes:
        clusters += not theme.path
        tag = vocabulary.find(theme.path) if theme.path else None
        if tag is None or not vocabulary.is_private(tag):
            name = spell_tag(theme.path or (f"theme {clusters}",))
            found[name] = [workspace.name(photo) for photo in theme.photos.tolist()]
    return found
