"""The one table of what the curator can do. Menus, keys and the shortcut sheet come from it."""

from dataclasses import dataclass
from enum import Enum

FILE, EDIT, PHOTO, REVIEW, VIEW, MODEL, HELP = MENUS = (
    "&File",
    "&Edit",
    "&Photo",
    "&Review",
    "&View",
    "&Model",
    "&Help",
)


@dataclass(frozen=True)
class Entry:
    menu: str
    text: str
    keys: str = ""
    """Alternatives are joined by `; `."""
    icon: str = ""
    checkable: bool = False
    starts_group: bool = False
    on_selection: bool = False
    """True if it acts on the selected photos. Away from them, its keys go to the page on show."""


class Command(Enum):
    """In the order of the menus."""

    OPEN = Entry(FILE, "Open folder…", "Ctrl+O", "folder-open-outline")
    REFRESH = Entry(FILE, "Refresh", "F5", "refresh")
    UNREADABLE = Entry(FILE, "Unreadable files…")
    RELINK = Entry(FILE, "Missing pictures…")
    PENDING = Entry(FILE, "Pending changes", icon="file-compare", checkable=True)
    CODE_PAGE = Entry(FILE, "IPTC code page…")
    IMPORT = Entry(FILE, "Import tags…", "Ctrl+Shift+I", "import", starts_group=True)
    IMPORT_FOLDERS = Entry(FILE, "Folder names as tags…")
    USE_TAUGHT = Entry(FILE, "Use taught tags…", icon="school-outline")
    FEATURES = Entry(FILE, "Precomputed features…")
    EXPORT = Entry(FILE, "Export…", "Ctrl+Shift+E", "export", starts_group=True)
    REPORT = Entry(FILE, "Report…", icon="file-chart-outline")
    SAVE_TAUGHT = Entry(FILE, "Save taught tags…")
    SIDECARS = Entry(FILE, "Write sidecars", "Ctrl+S", "content-save-outline")
    SELECTED_SIDECARS = Entry(FILE, "Write selected sidecars", "Ctrl+Shift+S", on_selection=True)
    EMBED = Entry(FILE, "Embed tags in the photos…")
    NO_GUESSES = Entry(FILE, "Leave guesses out of exports", checkable=True)
    MERGE = Entry(FILE, "Merge another copy…", icon="call-merge", starts_group=True)
    RESTORE = Entry(FILE, "Restore a backup…")
    CLOSE = Entry(FILE, "Close collection", "Ctrl+W", starts_group=True)
    QUIT = Entry(FILE, "Quit", "Ctrl+Q")

    UNDO = Entry(EDIT, "Undo", "Ctrl+Z", "undo")
    REDO = Entry(EDIT, "Redo", "Ctrl+Shift+Z; Ctrl+Y", "redo")
    COPY_TAGS = Entry(EDIT, "Copy tags", "Ctrl+C", starts_group=True, on_selection=True)
    PASTE_TAGS = Entry(EDIT, "Paste tags", "Ctrl+V", on_selection=True)
    SELECT_ALL = Entry(EDIT, "Select all", "Ctrl+A", starts_group=True, on_selection=True)
    SELECT_ONE = Entry(EDIT, "Select only the current photo", "Ctrl+D", on_selection=True)
    FIND = Entry(EDIT, "Find", "Ctrl+F", "magnify", starts_group=True)
    FILTERS = Entry(EDIT, "More filters", "Ctrl+Shift+F", "filter-variant")
    SHOW_ALL = Entry(EDIT, "Show all photos", "Ctrl+0")
    MORE_LIKE = Entry(EDIT, "More like this", "L", "image-search-outline", on_selection=True)
    NEW_TAG = Entry(EDIT, "New tag…", "Ctrl+N", starts_group=True)
    LOCK = Entry(EDIT, "Lock the vocabulary", checkable=True)
    AUTHOR = Entry(EDIT, "Your name…", starts_group=True)

    TYPE_TAG = Entry(PHOTO, "Add a tag", "T; Ctrl+K; Ctrl+T", "tag-plus-outline", on_selection=True)
    POINT = Entry(PHOTO, "Point at a thing", "B", "selection-drag", on_selection=True)
    ACCEPT = Entry(PHOTO, "Accept", "P", "check", starts_group=True, on_selection=True)
    REJECT = Entry(PHOTO, "Reject", "X", "close", on_selection=True)
    CLEAR = Entry(PHOTO, "Clear the decision", "U", "eraser", on_selection=True)
    ACCEPT_AND_NEXT = Entry(PHOTO, "Accept, then next photo", "Shift+P", on_selection=True)
    REJECT_AND_NEXT = Entry(PHOTO, "Reject, then next photo", "Shift+X", on_selection=True)
    CLEAR_AND_NEXT = Entry(PHOTO, "Clear, then next photo", "Shift+U", on_selection=True)
    ACCEPT_ALL = Entry(PHOTO, "Accept all suggested", "A", "check-all", on_selection=True)
    NEXT_TAG = Entry(PHOTO, "Next tag in the list", "J", starts_group=True, on_selection=True)
    PREVIOUS_TAG = Entry(PHOTO, "Previous tag in the list", "K", on_selection=True)
    PIN = Entry(PHOTO, "Pin or unpin the tag", "I", "pin-outline", on_selection=True)
    DONE = Entry(PHOTO, "Done, or not done", "D", starts_group=True, on_selection=True)
    DONE_AND_NEXT = Entry(PHOTO, "Done, then next photo", "Shift+D", on_selection=True)
    SKIP = Entry(PHOTO, "Skip for now", "S", "debug-step-over", on_selection=True)
    AUTO_ADVANCE = Entry(PHOTO, "Advance automatically", checkable=True)
    SHOW_FILE = Entry(PHOTO, "Show in file manager", "Ctrl+R", starts_group=True, on_selection=True)

    QUEUE = Entry(REVIEW, "Most informative photos", "Q", "lightbulb-on-outline")
    REVIEW_TAG = Entry(REVIEW, "Review by tag", "R", "view-grid-plus-outline", checkable=True)
    ACCEPT_IN_BULK = Entry(REVIEW, "Accept in bulk…", "Ctrl+Shift+A")
    DISAGREEMENTS = Entry(REVIEW, "Disagreements", icon="scale-balance", checkable=True)
    CHECK = Entry(REVIEW, "Check my tags", "C", "magnify-scan", checkable=True)

    OVERVIEW = Entry(VIEW, "Overview", "Shift+O", "compass-outline", checkable=True)
    GRID = Entry(VIEW, "Grid", "G", "view-grid-outline", checkable=True)
    LOUPE = Entry(VIEW, "Loupe", "E", "image-outline", checkable=True)
    ZOOM = Entry(VIEW, "Zoom to 100%", "Z", on_selection=True)
    WHERE = Entry(VIEW, "Where the tag is seen", "H", checkable=True)
    NEXT_FRAME = Entry(VIEW, "Next video frame", ".", on_selection=True)
    PREVIOUS_FRAME = Entry(VIEW, "Previous video frame", ",", on_selection=True)
    LARGER = Entry(VIEW, "Larger thumbnails", "+; =", starts_group=True)
    SMALLER = Entry(VIEW, "Smaller thumbnails", "-")
    INSPECT = Entry(VIEW, "Inspect", "Ctrl+I", "chart-box-outline", True, starts_group=True)
    WHY = Entry(VIEW, "Why this suggestion", "W", "help-circle-outline")
    NEXT_PANEL = Entry(VIEW, "Go to the next panel", "F6")
    RESET_LAYOUT = Entry(VIEW, "Reset the layout")

    REFIT = Entry(MODEL, "Learn again now", "Ctrl+L")
    CANCEL = Entry(MODEL, "Stop background work", "Ctrl+.")
    ENCODER = Entry(MODEL, "Image models…", starts_group=True)
    ADVANCED = Entry(MODEL, "Advanced…", "Ctrl+,", "tune-variant")

    SHORTCUTS = Entry(HELP, "Keyboard shortcuts", "F1; ?", "keyboard-outline")
    ABOUT = Entry(HELP, "About annotool")


OTHER_KEYS = {
    "Moving about": (
        ("Move between photos", "Arrows, Page Up, Page Down, Home, End"),
        ("Extend the selection", "Shift+Arrows"),
        ("Open the loupe, and leave it", "Enter, Esc"),
        ("Move about at 100%", "Shift+Arrows"),
        ("Move a box, resize it", "Arrows, Shift+Arrows"),
        ("Complete a tag, and leave the entry", "Tab, Esc"),
        ("Give or take a pinned tag", "1 to 9, or Alt+1 to Alt+9"),
    ),
    "On a review page": (
        ("Yes, no, skip", "P, X, U"),
        ("The same, for all the rest", "Shift+P, X, U"),
        ("Change the mark", "Space"),
        ("No, but it is another tag", "B"),
        ("A second tag for the page, its yeses, its noes", "A, Shift+A, Shift+B"),
        ("Look closely", "E"),
        ("Choose a tag, next tag, finish the tag", "T, N, F"),
        ("Only the photos in the grid", "O"),
        ("Save the page", "Enter"),
        ("Save only your own marks, and leave", "Esc"),
    ),
    "In the overview": (("Make a tag, rename, dismiss, see the photos", "Enter, F2, X, Space"),),
    "Among pending changes": (("Keep mine, follow the file", "K, A"),),
    "In the graph or map": (
        ("Move, pan", "Arrows, Shift+Arrows"),
        ("Zoom, show all", "+, -, Home"),
        ("Next link, show photos", "Space, Enter"),
    ),
    "In the tree": (("Edit, move, merge, delete", "F2, V, M, Del"),),
}
"""For the shortcut sheet: keys that belong to a widget, and are in no menu."""
