"""Fetching a published model at its pinned revision. It runs in a process of its own."""

import os
import time
from http import HTTPStatus
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.features.encoders.published import Model

_SECONDS_OF_SILENCE = 30
_PAUSES = (0.25, 1, 2, 4, 8, 15)
_LONGEST_PAUSE = 300


def download_folder(model: Model) -> Path:
    return model.home / "download"


def bytes_downloaded(model: Model) -> int:
    return sum(_size(download_folder(model) / name) for name in model.sizes)


def cached_copy(model: Model) -> Path | None:
    """Return the folder of a copy in the Hugging Face cache, if its files have the right sizes."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import try_to_load_from_cache

    for name, size in model.sizes.items():
        path = try_to_load_from_cache(model.repository, name, revision=model.revision)
        if not (isinstance(path, str) and os.access(path, os.R_OK) and _size(Path(path)) == size):
            return None
    return Path(str(path)).parent


def download(model: Model) -> Path:
    """Return a folder with the model's files, carrying on any download that was cut off."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    folder = download_folder(model)
    folder.mkdir(parents=True, exist_ok=True)
    for name, size in model.sizes.items():
        try:
            _fetch_patiently(model, folder / name, size)
        except Exception as error:
            # The HTTP library under huggingface-hub, and so its exceptions, vary by version.
            cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
            raise AnnotoolError(
                f"{model.repository} could not be downloaded ({cause.rstrip('.')}); "
                "the next try carries on from here."
            ) from error
    return folder


class _TryAgain(ConnectionError):
    """A failure that may pass, with the seconds that the server asks to wait."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


def _fetch_patiently(model: Model, target: Path, size: int) -> None:
    """Fetch a file, pausing longer after each failure. A try that gains bytes starts afresh."""
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    failures, was_reached = 0, False
    while (have := _size(target)) != size:
        try:
            _fetch(model, target, size)
        except (_TryAgain, httpx.TransportError) as error:
            failures = 0 if _size(target) > have else failures
            was_reached |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            # A computer that is offline is told so at once.
            if failures == len(_PAUSES) or not was_reached:
                raise
            time.sleep(max(_PAUSES[failures], min(getattr(error, "seconds", 0), _LONGEST_PAUSE)))
            failures += 1


def _fetch(model: Model, target: Path, size: int) -> None:
    """Append the rest of a file. `hf_hub_download` would throw an unfinished one away."""
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    have = _size(target) if _size(target) < size else 0
    headers = build_hf_headers(token=False, library_name="annotool")
    headers |= {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    url = hf_hub_url(model.repository, target.name, revision=model.revision)
    with get_session().stream("GET", url, headers=headers, timeout=_SECONDS_OF_SILENCE) as response:
        status, told = response.status_code, response.headers
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            wait = told.get("Retry-After", "")
            raise _TryAgain(f"the server answered {status}", int(wait) if wait.isdecimal() else 0)
        if not response.is_success:
            raise ConnectionError(f"the server answered {status}")
        # A server that ignores the range sends the bytes that are here already.
        position = have if status == HTTPStatus.PARTIAL_CONTENT else 0
        other = ConnectionError(f"the server sent something other than {target.name}")
        is_sized = "Content-Length" in told and "Content-Encoding" not in told
        is_login_page = "html" in told.get("Content-Type", "")
        if is_login_page or (is_sized and position + int(told["Content-Length"]) != size):
            raise other
        with target.open("ab") as file:
            file.truncate(have)
            for chunk in response.iter_bytes():
                file.write(chunk[max(have - position, 0) :])
                file.flush()  # The progress shown is the file's size.
                if (position := position + len(chunk)) > size:
                    break
            if position != size:
                file.truncate(have)
                raise other


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0
