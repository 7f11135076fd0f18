"""The public object, which scripts, the commands and the benchmarks share.

Methods import their heavy parts when they run, so that counting photos does not load the models.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO, TypeVar

import numpy as np

from annotool.arrays import BoolArray, IntArray
from annotool.catalog.vocabulary import TagId
from annotool.errors import AnnotoolError
from annotool.progress import Report, silent
from annotool.terms import Box, Source, Verdict, clean_name
from annotool.user_files import create_text
from annotool.workspace.curating import pointing, tagging
from annotool.workspace.curating.locked_vocabulary import set_locked
from annotool.workspace.learning.model_settings import ModelKind, ModelSettings
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.learning.tag_selection import focus_on
from annotool.workspace.naming import AnyPath, Names, one_or_many
from annotool.workspace.pages import Page
from annotool.workspace.summary import Summary, summarise
from annotool.workspace.syncing import fetch_placeholders
from annotool.workspace.transfer.pending import PendingChange, Settlement, pending_changes, settle
from annotool.workspace.workspace import Workspace

if TYPE_CHECKING:
    from annotool.workspace.curating.review_progress import ReviewProgress
    from annotool.workspace.indexing.following import Question
    from annotool.workspace.indexing.stages import Outcome
    from annotool.workspace.merging.merge import Merged
    from annotool.workspace.transfer import sidecars
    from annotool.workspace.transfer.importing import Imported

_log = logging.getLogger("annotool")

Choice = TypeVar("Choice", bound=Enum)


def open_collection(
    folder: AnyPath,
    library: AnyPath | None = None,
    *,
    create: bool = True,
    widen: bool = False,
    report: Report = silent,
    tell: Callable[[str], None] = _log.info,
) -> "Collection":
    """Open a folder of photos. Use the result in a `with` block, or close it.

    library: where the catalog and the cache are, if not in their usual place.
    create: make a catalog if the folder has none.
    widen: make it even if subfolders have their own, in order to `merge` those.
    report: gets (stage, done, total) during long work, and may raise to cancel it.
    tell: gets each message that the commands would print.
    """
    workspace = Workspace(
        Path(folder), None if library is None else Path(library), create=create, widen=widen
    )
    return Collection(workspace, report, tell)


class Collection:
    """An open collection, for one thread. Each change is one undo step, saved when it returns.

    Files are paths relative to the folder, and tags are spelt as in the CSV: `Places|Rome`.
    A failure that the caller can act on is an `annotool.errors.AnnotoolError`.
    """

    def __init__(self, workspace: Workspace, report: Report, tell: Callable[[str], None]) -> None:
        self.workspace = workspace
        self._report = report
        self._tell = tell
        self._names = Names(workspace)
        self._opened_with = workspace.labels
        self._suggestions = Suggestions()
        self._say(workspace.notes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Back the catalog up if it has changed, and close it."""
        try:
            if self.workspace.labels is not self._opened_with:
                self._opened_with = self.workspace.labels
                self.workspace.back_up()
        except AnnotoolError as error:
            self._tell(str(error))
        finally:
            self.workspace.close()

    # Photos

    def index(
        self,
        features: AnyPath | Iterable[AnyPath] = (),
        encoder: str | None = None,
        *,
        encoder_folder: AnyPath | None = None,
        forget_features: AnyPath | Iterable[AnyPath] = (),
        view_off: str | Iterable[str] = (),
        view_on: str | Iterable[str] = (),
        pending: str | None = None,
        iptc_code_page: str | None = None,
        fetch: bool = False,
    ) -> "Outcome":
        """Scan the folder, read its keywords, and compute the features that are missing.

        pending: `keep` or `accept`, to `settle` all the pending changes after the scan.
        fetch: first download the photos that a cloud drive only lists.
        What could be done is kept even if a stage fails, which is raised at the end.
        """
        from annotool.features.encoders.published import ENCODERS
        from annotool.workspace.indexing.stages import index_in_stages
        from annotool.workspace.transfer.keywords import set_iptc_code_page

        views = self.workspace.views
        if encoder not in (None, *ENCODERS):
            raise AnnotoolError(f"'{encoder}' is none of {', '.join(ENCODERS)}.")
        how = None if pending is None else _choice(Settlement, pending)
        if fetch:
            fetch_placeholders(self.workspace.root, self._report)
        if iptc_code_page:
            set_iptc_code_page(self.workspace, iptc_code_page)
        if encoder:
            views.encoding.choose(encoder, None if encoder_folder is None else Path(encoder_folder))
        for path in one_or_many(forget_features):
            views.files.remove(Path(path))
        for name in one_or_many(view_on):
            views.switch(name, on=True)
        paths = list(map(Path, one_or_many(features)))
        outcome = index_in_stages(self.workspace, self._report, paths, pending=how)
        self._say(outcome.news)
        # Only now, as the view may have come with this run.
        for name in one_or_many(view_off):
            views.switch(name, on=False)
        if features or forget_features or view_off or view_on:
            off = views.switched_off()
            names = [name + " (off)" * (name in off) for name in views.all_names()]
            self._tell(f"Views: {'; '.join(names)}.")
        if outcome.problems:
            raise AnnotoolError("\n".join(outcome.problems))
        return outcome

    def prepare(self) -> None:
        """Index if features are lacking, and take in feature files that have changed."""
        from annotool.workspace.indexing.stages import index, needs_indexing

        workspace, report = self.workspace, self._report
        workspace.catalog.catch_up()
        is_lacking = needs_indexing(workspace)
        self._say(index(workspace, report) if is_lacking else workspace.views.refresh(report))

    def relink(
        self, same: AnyPath | Iterable[AnyPath] = (), different: AnyPath | Iterable[AnyPath] = ()
    ) -> "list[Question]":
        """Say which files show a missing photo's picture, and return the questions that remain."""
        from annotool.workspace.indexing.following import answer_questions, open_questions

        self._catch_up()
        for files, is_same in ((same, True), (different, False)):
            photos, questions = self._names.photos(files), open_questions(self.workspace)
            if len(unasked := np.setdiff1d(photos, [q.candidate for q in questions])):
                raise AnnotoolError(f"There is no question about {self._names.files(unasked)[0]}.")
            answer_questions(
                self.workspace, [q for q in questions if q.candidate in photos], is_same
            )
        return open_questions(self.workspace)

    def status(self) -> Summary:
        """Count the photos, tags and decisions."""
        self.workspace.catalog.catch_up()
        return summarise(self.workspace)

    def files(self, tag: str | None = None) -> list[str]:
        """Return all the photos, or those that have a tag, in order of path."""
        self._catch_up()
        photos, labels = self.workspace.catalog.snapshot
        wanted = self.workspace.present(photos)
        if tag is not None:
            wanted &= labels.column(self._names.tag(tag)) == Verdict.YES
        return self._names.files(photos.in_path_order(wanted))

    def details(self, file: AnyPath) -> dict[str, str]:
        """Return what a photo's files say of it, such as `title`, `caption` and `rating`."""
        from annotool.workspace.details import describe_photo

        self._catch_up()
        return describe_photo(self.workspace, int(self._names.photos(file)[0]))

    def search(
        self,
        text: str | None = None,
        *,
        like: AnyPath | Iterable[AnyPath] = (),
        by: str | None = None,
        box: Sequence[float] | None = None,
    ) -> list[str]:
        """Return the photos that match a text, or look `like` some photos, the best first.

        by: `name`, `fields` or `content`, for only that search of the three.
        box: the thing to look for in the one photo that is given, as for `add_box`.
        """
        from annotool.workspace.curating import searching, text_search

        self._catch_up()
        examples = self._names.photos(like)
        if (text is None) == (not len(examples)):
            raise AnnotoolError("Search either for a text or for photos like some others.")
        if box is not None:
            if len(examples) != 1:
                raise AnnotoolError("A box needs the one photo that it is in.")
            found = searching.like_box(self.workspace, examples[0], Box(*box))
        elif text is None:
            found = searching.more_like(self.workspace, self._current(), examples)
        else:
            kind = None if by is None else _choice(text_search.SearchKind, by)
            result = text_search.search(self.workspace, text, kind)
            self._tell(f"“{text}”: {result}.")
            found = result.photos
        return self._names.files(found[self.workspace.present(self.workspace.photos)[found]])

    def where(self, tag: str, files: AnyPath | Iterable[AnyPath]) -> list[Box | None]:
        """Return for each file the box in which the tag is seen, or None without regions."""
        from annotool.workspace.curating.locating import where

        return where(self.workspace, *self._current_for(tag), self._names.photos(files))

    def discover(self, output: AnyPath | TextIO | None = None) -> dict[str, list[str]]:
        """Return proposed tags with their files, the most useful first; or write `tag,file` too."""
        from annotool.exchange.table_writer import write_files_by_tag
        from annotool.workspace.inspecting.discovering import discover, proposals

        with nullcontext() if output is None else self._writing(output) as out:
            self.prepare()
            has_tags = self.workspace.labels.yes_counts.any()
            suggestions = self._current() if has_tags else self._suggestions
            found = proposals(self.workspace, discover(self.workspace, suggestions, self._report))
            if out is not None:
                write_files_by_tag(out, found)
        if not found:
            self._tell("There are no themes to propose.")
        return found

    # Decisions

    def add_tags(self, tags: str | Iterable[str], files: AnyPath | Iterable[AnyPath] = ()) -> None:
        """Make the tags that are new, and give all of them to the files."""
        self._catch_up()
        tagging.add_tags(self.workspace, self._names.photos(files), self._names.paths(tags))

    def lock_vocabulary(self, locked: bool = True) -> None:
        """While locked, only keyword lists, and `add_tags` without files, add new tags."""
        set_locked(self.workspace, locked)

    def add_box(self, tag: str, file: AnyPath, box: Sequence[float]) -> None:
        """Give a file a tag, and say where: left, top, right, bottom, as fractions from 0 to 1."""
        self._catch_up()
        for path in self._names.paths(tag):
            pointing.add_box(self.workspace, self._names.photos(file)[0], path, Box(*box))

    def boxes(self, tag: str) -> list[tuple[str, Box]]:
        """Return the file and the box wherever the tag was pointed at."""
        self._catch_up()
        found = self.workspace.labels.boxes(self._names.tag(tag))
        return [(self.workspace.name(photo), box) for photo, box in found]

    def use_name(self, tag: str, on: bool = True) -> None:
        """Let a tag's name say which photos have it, or leave that to its examples."""
        from annotool.workspace.curating.organising import change_tag

        self._catch_up()
        own = self.workspace.labels.vocabulary[self._names.tag(tag)]
        change_tag(self.workspace, replace(own, by_name=on))

    def remove_tags(self, tags: str | Iterable[str], files: AnyPath | Iterable[AnyPath]) -> None:
        """Say no to the tags on the files."""
        self._catch_up()
        ids = list(map(self._names.tag, one_or_many(tags)))
        tagging.decide(self.workspace, self._names.photos(files), ids, Verdict.NO, Source.TYPED)

    def undo(self) -> str | None:
        """Take back the last step, and return its title if there was one."""
        action = self.workspace.catalog.undo()
        return None if action is None else action.title

    # Learning and reviewing

    def learn(self, model: str | None = None) -> None:
        """Fit a model to all the decisions: `ogl`, `context`, or the one chosen in the window."""
        from annotool.workspace.learning.fitting import fit

        self.prepare()
        settings = ModelSettings.load(self.workspace.catalog.settings)
        if model is not None:
            settings = replace(settings, kind=_choice(ModelKind, model))
        self._suggestions = fit(self.workspace, settings, self._report, previous=self._suggestions)

    def review(self, tag: str, count: int = 24) -> Page:
        """Return the page that the window would show next. It is empty when all is decided."""
        from annotool.workspace.curating.review_pages import next_page

        if count < 1:
            raise AnnotoolError("A page needs room for at least one photo.")
        chosen = next_page(self.workspace, *self._current_for(tag), count)
        return Page(tag, chosen, self._names.files(chosen.photos))

    def answer(self, page: Page, yes: AnyPath | Iterable[AnyPath]) -> None:
        """Say yes to these files of a page, and no to the rest of it."""
        from annotool.workspace.curating.page_marks import Marks, save_page

        save_page(self.workspace, page.chosen, Marks.of(self._said_yes(page, yes)))

    def progress(self, tag: str) -> "ReviewProgress":
        """Return how many of a tag's photos are found, and how many are left."""
        from annotool.workspace.curating.review_progress import review_progress

        return review_progress(self.workspace, *self._current_for(tag))

    def spot_check(self, tag: str, lowest: float = 0.9) -> Page:
        """Return a random sample of the undecided photos with this confidence or more."""
        from annotool.workspace.curating.review_pages import page_of, spot_check

        suggestions, own = self._current_for(tag)
        undecided = page_of(self.workspace, suggestions, own, self._undecided(own))
        sampled = undecided[undecided.confidences >= lowest]
        chosen = spot_check(self.workspace, suggestions, own, sampled.photos)
        return Page(tag, chosen, self._names.files(chosen.photos), sampled)

    def accept(self, check: Page, yes: AnyPath | Iterable[AnyPath]) -> None:
        """Answer a spot check, and accept as guesses the other photos that it was drawn from."""
        from annotool.workspace.curating.page_marks import Marks, accept_in_bulk

        if (sampled := check.sampled) is None:
            raise AnnotoolError("Only a page from `spot_check` can be accepted in bulk.")
        marks = Marks.of(self._said_yes(check, yes))
        accept_in_bulk(self.workspace, sampled.photos, sampled.confidences, check.chosen, marks)

    def finish(self, tag: str) -> None:
        """Call a tag finished, with today's date and estimate. New photos reopen it."""
        from annotool.workspace.curating.finishing import finish_tag

        finish_tag(self.workspace, *self._current_for(tag))

    def reopen(self, tag: str) -> None:
        from annotool.workspace.curating.finishing import reopen_tag

        self._catch_up()
        reopen_tag(self.workspace, self._names.tag(tag))

    def finished(self) -> list[str]:
        """Return the tags that are finished, and that no new photo has reopened."""
        from annotool.catalog.finishes import read_finishes
        from annotool.exchange.spelling import spell_tag
        from annotool.workspace.curating.finishing import new_photos

        self._catch_up()
        workspace, finishes = self.workspace, read_finishes(self.workspace.catalog.database)
        vocabulary = workspace.labels.vocabulary
        return [
            spell_tag(vocabulary.path(tag))
            for tag in vocabulary
            if tag in finishes and not new_photos(workspace, tag, finishes[tag])
        ]

    def confidences(self, tag: str) -> dict[str, float]:
        """Return the tag's confidence for each photo on which it is undecided."""
        suggestions, own = self._current_for(tag)
        photos = self._undecided(own)
        values = suggestions.column(own, self.workspace.labels)[photos].tolist()
        return dict(zip(self._names.files(photos), values, strict=True))

    def suggest(
        self,
        output: AnyPath | TextIO,
        *,
        model: str | None = None,
        everything: bool = False,
        tags: str | Iterable[str] = (),
    ) -> None:
        """Learn, and write `file,tag,confidence` for the suggestions, or every undecided pair.

        tags: the only ones to write. Private tags are left out unless they are named here.
        """
        from annotool.workspace.learning.suggesting import write_suggestions

        with self._writing(output) as out:
            self._catch_up()
            named = list(map(self._names.tag, one_or_many(tags)))
            focus_on(self.workspace.catalog, *named)
            self._learn_in_order_to("suggest", model)
            write_suggestions(
                self.workspace, self._suggestions, out, everything, self._report, named
            )

    def check(self, output: AnyPath | TextIO, *, tags: str | Iterable[str] = ()) -> None:
        """Learn, and write `file,tag,verdict,confidence` for the decisions that are in doubt."""
        from annotool.workspace.curating.checking import doubted_decisions, write_doubts

        with self._writing(output) as out:
            self._learn_in_order_to("check")
            named = list(map(self._names.tag, one_or_many(tags)))
            write_doubts(
                self.workspace, doubted_decisions(self.workspace, self._suggestions), out, named
            )

    # Tags in and out

    def import_tags(
        self,
        file: AnyPath | None = None,
        *,
        complete: bool = False,
        overwrite: bool = False,
        dry_run: bool = False,
        folder_names: bool = False,
        file_columns: str | Iterable[str] = (),
        tag_columns: str | Iterable[str] = (),
        separator: str | None = None,
        sheet: str | None = None,
    ) -> "Imported":
        """Take tags from a table, a keyword list or a backup, or else from the subfolders."""
        from annotool.exchange.table_columns import TableLayout
        from annotool.workspace.transfer import importing

        if (file is None) != folder_names:
            raise AnnotoolError("Import either a file or the folder names.")
        self._catch_up()
        columns = tuple(one_or_many(file_columns)), tuple(one_or_many(tag_columns))
        layout = TableLayout(*columns, separator, sheet)
        options = importing.ImportOptions(complete, overwrite, dry_run, layout=layout)
        if file is None:
            imported = importing.import_folder_names(self.workspace, options)
        else:
            imported = importing.import_file(self.workspace, Path(file), options, self._report)
        self._say(imported.messages(None) if dry_run else imported.messages())
        return imported

    def save_taught(self, output: AnyPath | TextIO, *, tags: str | Iterable[str] = ()) -> None:
        """Learn, and write what the tags have learned, for `use_taught` in another collection."""
        from annotool.workspace.transfer.teaching import taught_tags_of

        self.prepare()
        named = list(map(self._names.tag, one_or_many(tags)))
        with self._writing(output) as out:
            (taught := taught_tags_of(self.workspace, named, self._report)).write(out)
        self._tell(f"The taught tags need {taught.needs()}.")

    def use_taught(self, source: AnyPath, *, tags: str | Iterable[str] = ()) -> None:
        """Take tags with what they have learned, from a file or another collection's folder."""
        from annotool.workspace.transfer.teaching import taught_tags_in, use_taught_tags

        self._catch_up()
        found, paths = taught_tags_in(Path(source), None, self._report), self._names.paths(tags)
        self._say(use_taught_tags(self.workspace, found.only(paths) if paths else found))

    def pending(self) -> list[PendingChange]:
        """Return what files say against the curator: each has a `file`, `tag` and `verdict`."""
        self.workspace.catalog.catch_up()
        return pending_changes(self.workspace)

    def settle(self, how: str, changes: Iterable[PendingChange] | None = None) -> None:
        """`keep` the decisions, or `accept` what the files say: for some changes, or for all."""
        chosen = self.pending() if changes is None else list(changes)
        self._tell(settle(self.workspace, chosen, _choice(Settlement, how)))

    def merge(self, other: AnyPath, *, dry_run: bool = False) -> "Merged":
        """Bring in the work in another collection's folder, a catalog file or a full backup."""
        from annotool.workspace.merging.merge import merge
        from annotool.workspace.merging.sources import find_other

        self.workspace.catalog.catch_up()
        merged = merge(self.workspace, find_other(Path(other)), self._report, dry_run=dry_run)
        self._say(merged.messages(None) if dry_run else merged.messages())
        return merged

    @property
    def author(self) -> str:
        """Who this object's steps are by: at first, the name that `annotool author` shows."""
        return self.workspace.catalog.author

    @author.setter
    def author(self, name: str) -> None:
        self.workspace.catalog.author = clean_name(name)

    def export(
        self, output: AnyPath | TextIO, format: str | None = None, *, guesses: bool = True
    ) -> None:
        """Write `csv`, `pairs`, `decisions`, `keywords` or `jsonl`.

        The default is `csv`, or a `.jsonl`'s own. guesses: include the unchecked bulk accepts.
        """
        from annotool.workspace.transfer import exporting

        is_backup = isinstance(output, str | PathLike) and Path(output).suffix.lower() == ".jsonl"
        form = _choice(exporting.Format, format or ("jsonl" if is_backup else "csv"))
        self.workspace.catalog.catch_up()
        with self._writing(output) as out:
            exporting.export(self.workspace, out, form, guesses=guesses)

    def report(self, output: AnyPath | TextIO) -> None:
        """Learn, and write one HTML page on the state of each tag, with sample pictures."""
        from annotool.workspace.transfer.report import write_report

        with self._writing(output) as out:
            self._learn_in_order_to("report")
            write_report(self.workspace, self._suggestions, out, self._report)

    def export_keywords(
        self,
        *,
        embed: bool = False,
        guesses: bool = True,
        confirm: Callable[[list[str]], bool] = lambda _: True,
    ) -> "sidecars.Written | None":
        """Write the tags to sidecars or, with `embed`, into the photos.

        confirm: gets a line for each file that would change. If it returns False, nothing is
        written and None is returned.
        """
        from annotool.workspace.transfer import sidecars

        plan = sidecars.plan_writing(
            self.workspace, None, self._report, embed=embed, guesses=guesses
        )
        self._say([*plan.notes, plan.summary()])
        if plan.is_first and plan.changes and not embed:
            self._tell(sidecars.LIGHTROOM_CAVEAT)
        preview = [sidecars.describe(self.workspace, change) for change in plan.changes]
        if not (plan.changes or plan.problems) or not confirm(preview):
            self._say(plan.problems)
            return None
        outcome = sidecars.write_keywords(self.workspace, plan, self._report)
        self._say(outcome.messages())
        return outcome

    def _undecided(self, tag: TagId) -> IntArray:
        photos, labels = self.workspace.catalog.snapshot
        is_unknown = labels.column(tag) == Verdict.UNKNOWN
        return np.flatnonzero(self.workspace.present(photos) & is_unknown)

    def _said_yes(self, page: Page, yes: AnyPath | Iterable[AnyPath]) -> BoolArray:
        photos, yeses = page.chosen.photos, self._names.photos(yes)
        if strays := self._names.files(np.setdiff1d(yeses, photos)):
            raise AnnotoolError(f"{strays[0]} is not on this page.")
        return np.isin(photos, yeses)

    def _say(self, messages: Iterable[str]) -> None:
        for message in messages:
            self._tell(message)

    def _catch_up(self) -> None:
        """Take in what other processes have decided, and index a folder that never was."""
        self.workspace.catalog.catch_up()
        if not len(self.workspace.photos) and not self.workspace.read_only:
            self.prepare()

    def _current_for(self, name: str) -> tuple[Suggestions, TagId]:
        """Return suggestions that include a tag, though it be an unused term of a thesaurus."""
        self._catch_up()
        focus_on(self.workspace.catalog, tag := self._names.tag(name))
        return self._current(), tag

    def _current(self) -> Suggestions:
        """Return suggestions that know every photo and decision, by a quick update if it can."""
        from annotool.workspace.learning.fitting import update

        self._catch_up()
        learned = self._suggestions.learned
        if learned is None or learned.prepared.signature != self.workspace.views.signature():
            self.learn(None if learned is None else learned.settings.kind)
        self._suggestions = update(self.workspace, self._suggestions)
        return self._suggestions

    def _learn_in_order_to(self, verb: str, model: str | None = None) -> None:
        self.learn(model)
        if not self.workspace.labels.vocabulary:
            folder = self.workspace.folder
            self._tell(f"There is nothing to {verb}, because {folder} has no tags yet.")

    @contextmanager
    def _writing(self, output: AnyPath | TextIO) -> Iterator[TextIO]:
        """Yield an open file as it is. One given by name appears only if all of it is written."""
        if isinstance(output, str | PathLike):
            with create_text(Path(output)) as file:
                yield file
        else:
            yield output


def _choice(kinds: type[Choice], value: str) -> Choice:
    try:
        return kinds(value)
    except ValueError:
        names = ", ".join(kind.value for kind in kinds)
        raise AnnotoolError(f"'{value}' is none of {names}.") from None
