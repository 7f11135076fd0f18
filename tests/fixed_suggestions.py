import numpy as np

from annotool.workspace.learning.suggestions import TagSuggestions


class FixedConfidences:
    """A `ConfidenceSource` over arrays by photo id, one for each tag."""

    def __init__(self, columns):
        self._columns = columns
        self.photo_count = min(map(len, columns.values()), default=0)

    def column(self, tag):
        return self._columns[tag]

    def rows(self, photos, tags):
        return np.column_stack([self._columns[tag][photos] for tag in tags])


def fixed_by_tag(columns, threshold):
    """Return a `Suggestions.by_tag` with these calibrated confidences, by tag id."""
    source = FixedConfidences(columns)
    return {tag: TagSuggestions(source, tag, threshold, True) for tag in columns}
