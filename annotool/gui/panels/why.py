"""Why this suggestion: the terms that add up to the current photo's score for a tag."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from annotool.catalog.labels import Labels
from annotool.catalog.photos import PhotoId
from annotool.catalog.vocabulary import TagId
from annotool.gui.panels.bar_chart import Bar, BarChart
from annotool.gui.panels.panel import NO_PHOTO, UNSEEN_PHOTO, Advice, Panel, Work
from annotool.gui.panels.photo_rows import PhotoRow, PhotoRows
from annotool.gui.panels.where_picture import WherePicture
from annotool.gui.state.browsing import Browsing
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.controls import column, row
from annotool.gui.widgets.painting import VERDICT_MARKS, percent
from annotool.gui.widgets.text import CENTRE, Label, isolated
from annotool.gui.widgets.theme import MARGIN
from annotool.terms import Box
from annotool.workspace.curating.locating import where
from annotool.workspace.inspecting.reasons import DECIMALS, PHOTOS_EACH_WAY, Reasons, find_reasons
from annotool.workspace.learning.suggestions import Suggestions
from annotool.workspace.workspace import Workspace

_LEADING = "Leading suggestion"
_NO_PHOTOS = "No photo counts for or against it yet. Those that you decide will appear here."
_CHOICES = 8


@dataclass(frozen=True)
class WhyAnswer:
    photo: PhotoId
    tag: TagId
    confidence: float
    calibrated: bool
    choices: list[TagId]
    reasons: Reasons
    box: Box | None


class WhyPanel(Panel[WhyAnswer | None]):
    title = "Why this suggestion"
    icon_name = "help-circle-outline"
    stacks = True

    def __init__(self, collection: LiveCollection, browsing: Browsing) -> None:
        super().__init__(collection, browsing)
        self.tags = QComboBox(minimumContentsLength=14)
        self.tags.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.tags.setAccessibleName("The tag to explain")
        self.tools.insertWidget(0, self.tags)
        self.tags.addItem(_LEADING)
        self.idle_when_empty.append(self.tags)
        self.terms = BarChart("The parts of the score")
        self.views = BarChart("Tagged photos, by view")
        self.photos = PhotoRows(collection, browsing, "Contributing photos", PHOTOS_EACH_WAY, 7)
        self.other_photos = Label(role="muted")
        self.where = WherePicture(collection)
        first = row(self.where, self.terms.scrolling(), gap=MARGIN)
        first.setStretch(0, 2)
        first.setStretch(1, 3)
        self.parts.addLayout(first, 8)
        self._by_view, self._by_photo = self.views.scrolling(), QWidget()
        self._by_photo.setLayout(column(self.photos, self.other_photos, gap=0))
        self.no_photos = Label(_NO_PHOTOS, "muted", wrap=True)
        self.no_photos.setAlignment(CENTRE)
        self.parts.addWidget(self._by_view, 5)
        self.parts.addWidget(self._by_photo, 7)
        self.parts.addWidget(self.no_photos, 7)
        self.tags.activated.connect(self._choose_tag)
        browsing.inspected_changed.connect(self.refresh_soon)
        collection.suggestions_changed.connect(self.refresh_later)

    def question(self) -> Advice | Work[WhyAnswer | None]:
        photo, tag = self.browsing.inspected
        suggestions, labels = self.collection.suggestions, self.collection.labels
        if suggestions.learned is None:
            return self.not_learned_yet
        if photo is None:
            return NO_PHOTO
        if photo >= suggestions.learned.photo_count:
            return UNSEEN_PHOTO
        return lambda _: _explain(self.collection.workspace, suggestions, labels, photo, tag)

    def present(self, answer: WhyAnswer | None) -> Advice | None:
        if answer is None:
            return self.not_learned_yet
        reasons = answer.reasons
        self.where.show_place(answer.photo, answer.box)
        self.caption.setText(self._summary(answer))
        if not self.tags.view().isVisible():
            self.tags.clear()
            self.tags.addItem(_LEADING)
            for tag in answer.choices:
                self.tags.addItem(self.tag_text(tag), tag)
            is_chosen = answer.tag == self.browsing.inspected[1]
            self.tags.setCurrentIndex(answer.choices.index(answer.tag) + 1 if is_chosen else 0)
        self.terms.title = f"Score {_signed(reasons.score).lstrip('+')}, the sum of"
        self.terms.set_bars(
            [
                _bar("Tagged photos", sum(term.value for term in reasons.views)),
                *(_bar(f"Tag “{isolated(term.name)}”", term.value) for term in reasons.tags),
                *(_bar(term.name, term.value) for term in reasons.others),
            ]
        )
        views = sorted(reasons.views, key=lambda term: -term.value)
        self.views.set_bars([_bar(term.name, term.value) for term in views])
        self.photos.show_rows([_row("For", reasons, 1), _row("Against", reasons, -1)])
        self.other_photos.setText(f"All other photos together: {_signed(reasons.other_photos)}")
        has_photos = bool(views or len(reasons.photos))
        self._by_view.setVisible(has_photos)
        self._by_photo.setVisible(has_photos)
        self.no_photos.setVisible(not has_photos)
        return None

    def _choose_tag(self) -> None:
        self.browsing.set_tag(self.tags.currentData())
        self.browsing.inspect_chosen_tag()

    def _summary(self, answer: WhyAnswer) -> str:
        shown, own = (
            percent(confidence, answer.calibrated)
            for confidence in (answer.confidence, answer.reasons.confidence)
        )
        name = isolated(self.collection.workspace.name(answer.photo))
        text = f"{shown} for “{self.tag_text(answer.tag)}” on {name}"
        adjusted = f" (adjusted from {own} by your reviews and related tags)"
        return text + adjusted * (shown != own)


def _explain(
    workspace: Workspace,
    suggestions: Suggestions,
    labels: Labels,
    photo: PhotoId,
    tag: TagId | None,
) -> WhyAnswer | None:
    """Explain the tag, or else the photo's leading suggestion."""
    table = suggestions.table(photo, labels)
    order = np.lexsort([-table.confidences[0], ~table.unknown[0], ~table.proposed[0]])
    choices = [table.tags[place] for place in order[:_CHOICES]]
    if tag is None or tag not in suggestions.by_tag:
        tag = next(iter(choices), None)
    if tag is None or suggestions.learned is None:
        return None
    own, reasons = suggestions.by_tag[tag], find_reasons(suggestions.learned, photo, tag)
    choices = choices if tag in choices else [*choices, tag]
    (box,) = where(workspace, suggestions, tag, np.array([photo]))
    return WhyAnswer(
        photo, tag, float(own.confidences[photo]), own.calibrated, choices, reasons, box
    )


def _signed(value: float) -> str:
    return f"{value:+z.{DECIMALS}f}".replace("-", "−")


def _bar(name: str, value: float) -> Bar:
    return Bar(name, value, _signed(value))


def _row(name: str, reasons: Reasons, sign: int) -> PhotoRow:
    places = np.flatnonzero(reasons.photo_terms * sign > 0)[::sign]
    captions = [
        VERDICT_MARKS[reasons.photo_verdicts[place]] + _signed(reasons.photo_terms[place])
        for place in places
    ]
    total = float(reasons.photo_terms[places].sum())
    return PhotoRow(name, _signed(total), reasons.photos[places], captions)
