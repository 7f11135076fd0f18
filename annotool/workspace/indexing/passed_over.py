"""How many files of each extension the last scan took for no photo."""

from collections import Counter
from collections.abc import Mapping

from annotool.workspace.wording import counted, shortened
from annotool.workspace.workspace import Workspace

_SETTING = "files passed over"
_MOST_EXTENSIONS = 12


def remember_passed_over(workspace: Workspace, counts: Counter[str]) -> None:
    workspace.catalog.settings.set(_SETTING, dict(sorted(counts.items())))


def passed_over(workspace: Workspace) -> dict[str, int]:
    """Return the counts for the whole collection, the largest first."""
    return dict(Counter(workspace.catalog.settings.get(_SETTING, {})).most_common())


def passed_over_text(counts: Mapping[str, int]) -> str:
    """Return `3 files: 2 .pdf, 1 with no extension`."""
    kinds = [f"{count:,} {extension or 'with no extension'}" for extension, count in counts.items()]
    return (
        f"{counted(sum(counts.values()), 'file')}: {', '.join(shortened(kinds, _MOST_EXTENSIONS))}"
    )
