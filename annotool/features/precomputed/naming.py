"""What the name of a file, key or column says about its contents."""

import re

_ROW_NAME_WORDS = {
    *("file", "files", "filename", "filenames", "filepath", "filepaths", "fname", "fnames"),
    *("name", "names", "path", "paths", "id", "ids", "list", "filelist", "imagelist", "imlist"),
    *("image", "images", "img", "imgs", "photo", "photos"),
}
_LABEL_WORDS = {"label", "labels", "gt", "gnd", "groundtruth", "truelabel", "truelabels"}
_LABEL_NAMES = {"y", "truth", "ground truth", "target", "targets", "class", "classes", "tags"}
_PART_WORDS = r"train(?:ing)?|test(?:ing)?|val(?:id(?:ation)?)?|(?:shard|part|batch|chunk)\d*"
_PART = re.compile(rf"(?:^|[\s_.-]+)(?:{_PART_WORDS}|\d+-of-\d+|\d+)(?=$|[\s_.-])", re.IGNORECASE)


def words(name: str) -> list[str]:
    """Split `TrainImagelist` or `corel5k_test_list` into lower-case words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def family(name: str) -> str:
    """Return the name that the shards of one view share: `gist` for `gist_train` or `gist-007`."""
    return _PART.sub("", name).strip(" _.-")


def is_label(name: str) -> bool:
    parts = words(family(name))
    return " ".join(parts) in _LABEL_NAMES or any(
        part in _LABEL_WORDS or ("annot" in part and part != "annotool") for part in parts
    )


def names_rows(name: str) -> bool:
    """Return whether a key or column of this name says which photo each row describes."""
    parts = words(name)
    return bool(parts) and set(parts) <= _ROW_NAME_WORDS


def name_column(header: list[str]) -> int | None:
    """Return the column that names photos. Beside a column of files, one of ids does not."""
    named = [column for column, heading in enumerate(header) if names_rows(heading)]
    return min(named, key=lambda column: _is_id(header[column]), default=None)


def list_subject(name: str) -> set[str] | None:
    """Return the words that say what a list file is for, or None if it is not named as a list."""
    parts = set(words(name))
    return parts - _ROW_NAME_WORDS if parts & _ROW_NAME_WORDS else None


def counts_rows(names: list[str]) -> bool:
    """Return whether these only count from zero, as a data frame's index and columns do."""
    return all(name == str(number) for number, name in enumerate(names))


def as_row_names(key: str, names: list[str]) -> tuple[str, ...] | None:
    """Return the names under a key or heading, unless they are ids that only count the rows."""
    return None if _is_id(key) and counts_rows(names) else tuple(names)


def _is_id(name: str) -> bool:
    return not {"id", "ids"}.isdisjoint(words(name))
