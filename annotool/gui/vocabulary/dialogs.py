"""The dialogs that change a tag, move it, or merge it into another."""

from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from annotool.catalog.vocabulary import Tag, TagId
from annotool.exchange.spelling import parse_tags, spell_tags
from annotool.gui.state.collection import LiveCollection
from annotool.gui.widgets.dialog import Dialog
from annotool.gui.widgets.fields import check_box
from annotool.gui.widgets.tag_chooser import TagChooser
from annotool.gui.widgets.text import Label, isolated
from annotool.workspace.curating.organising import named


class TagDialog(Dialog):
    """All that can be set on a tag. `tag` is the result."""

    def __init__(self, parent: QWidget, collection: LiveCollection, tag: Tag) -> None:
        self._tag = tag
        below = collection.labels.vocabulary.subtree(tag.id)
        self.name = QLineEdit(tag.name)
        self.inside = TagChooser(collection, "Parent tag", nothing="(top level)", without=below)
        self.inside.set_tag(tag.parent)
        self.synonyms = QLineEdit(spell_tags((name,) for name in tag.synonyms))
        self.synonyms.setPlaceholderText("such as: seaside; shore")
        self.description = QLineEdit(tag.description, placeholderText="such as: a brown terrier")
        self.note = QLineEdit(tag.note, placeholderText="when to use the term")
        self.identifier = QLineEdit(tag.identifier, placeholderText="in a thesaurus")
        self.suggested = check_box("Suggest this tag", tag.suggested)
        self.by_name = check_box("Find photos by its name, not only by examples", tag.by_name)
        self.taught = check_box("Use what it learned in another collection", bool(tag.taught))
        self.exclusive = check_box("The tags inside it exclude each other", tag.exclusive)
        self.private = check_box("Private: leave it out of exports", tag.private)
        advice = "Where the name says little, this helps the best image model find the tag."
        form = QFormLayout()
        form.addRow("&Name", self.name)
        form.addRow("&Inside", self.inside)
        form.addRow("&Synonyms", self.synonyms)
        form.addRow("Sc&ope note", self.note)
        form.addRow("I&dentifier", self.identifier)
        form.addRow("&Looks like", self.description)
        for line in (
            Label(advice, "muted", wrap=True),
            self.by_name,
            self.taught,
            self.suggested,
            self.exclusive,
            self.private,
        ):
            form.addRow("", line)
        super().__init__(parent, "Edit tag", form, accept="Save")
        form.setRowVisible(self.taught, bool(tag.taught))
        self.name.selectAll()

    @property
    def tag(self) -> Tag:
        return replace(
            self._tag,
            name=self.name.text(),
            parent=self.inside.tag,
            synonyms=tuple("|".join(parts) for parts in parse_tags(self.synonyms.text())),
            description=self.description.text().strip(),
            note=self.note.text().strip(),
            identifier=self.identifier.text().strip(),
            suggested=self.suggested.isChecked(),
            by_name=self.by_name.isChecked(),
            taught=self._tag.taught * self.taught.isChecked(),
            exclusive=self.exclusive.isChecked(),
            private=self.private.isChecked(),
        )


class MoveDialog(Dialog):
    """Asks which tag to put some inside. `into.tag` is the result."""

    def __init__(self, parent: QWidget, collection: LiveCollection, tags: list[TagId]) -> None:
        vocabulary = collection.labels.vocabulary
        below = {each for tag in tags for each in vocabulary.subtree(tag)}
        self.into = TagChooser(collection, "Parent tag", nothing="(top level)", without=below)
        form = QFormLayout()
        form.addRow(Label(f"Move {named([vocabulary[tag] for tag in tags])}.", wrap=True))
        form.addRow("&Into", self.into)
        super().__init__(parent, "Move tags", form, accept="Move")


class MergeDialog(Dialog):
    """Asks which tag to merge one into. `into.tag` is the result."""

    def __init__(self, parent: QWidget, collection: LiveCollection, tag: Tag) -> None:
        below = collection.labels.vocabulary.subtree(tag.id)
        self.into = TagChooser(collection, "Choose a tag", without=below)
        advice = (
            f"The photos and decisions of “{isolated(tag.name)}” move over, "
            "and its name stays as a synonym."
        )
        form = QFormLayout()
        form.addRow(Label(advice, wrap=True))
        form.addRow("Merge &into", self.into)
        super().__init__(parent, "Merge tag", form, accept="Merge")
        self.accept_button.setEnabled(False)
        self.into.chosen.connect(lambda: self.accept_button.setEnabled(True))
