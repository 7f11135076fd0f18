"""How far some work has come, as words and as a bar."""

from PySide6.QtWidgets import QProgressBar

from annotool.workspace.jobs import Progress

_BAR_STEPS = 1000


def progress_text(progress: Progress) -> str:
    """Return `Reading photos: 1,200 of 5,000 · 85 a second · 45 s left`."""
    parts = [progress.stage]
    if progress.done:
        parts[0] += f": {progress.done:,}" + f" of {progress.total:,}" * bool(progress.total)
        if progress.rate:
            parts.append(f"{progress.rate:,.{int(progress.rate < 10)}f} a second")
    if (seconds := progress.seconds_left) is not None and seconds >= 2:
        amount = f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
        parts.append(f"{amount if seconds < 7200 else f'{seconds / 3600:.1f} h'} left")
    return " · ".join(parts)


class ProgressBar(QProgressBar):
    def __init__(self, width: int = 110) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName("Progress")
        self.setFixedWidth(width)

    def show_progress(self, progress: Progress) -> None:
        self.setMaximum(_BAR_STEPS if progress.total else 0)
        self.setValue(_BAR_STEPS * progress.done // max(progress.total, 1))
