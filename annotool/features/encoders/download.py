"""Fetching a published model at its pinned revision. It runs in a process of its own."""

import os
from pathlib import Path

from annotool.errors import AnnotoolError
from annotool.features.encoders.published import Model

_SECONDS_OF_SILENCE = 30
_PARTIAL_CONTENT = 206


def download_folder(model: Model) -> Path:
    return model.home / "download"


def bytes_downloaded(model: Model) -> int:
    files = [download_folder(model) / name for name in model.sizes]
    return sum(file.stat().st_size for file in files if file.exists())


def download(model: Model) -> Path:
    """Return a folder with the model's files, carrying on any download that was cut off."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import try_to_load_from_cache

    cached = [
        try_to_load_from_cache(model.repository, name, revision=model.revision)
        for name in model.sizes
    ]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    folder = download_folder(model)
    folder.mkdir(parents=True, exist_ok=True)
    for name, size in model.sizes.items():
        try:
            _fetch(model, folder / name, size)
        except Exception as error:
            # The HTTP library under huggingface-hub, and so its exceptions, vary by version.
            cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
            raise AnnotoolError(
                f"{model.repository} could not be downloaded ({cause.rstrip('.')}); "
                "the next try carries on from here."
            ) from error
    return folder


def _fetch(model: Model, target: Path, size: int) -> None:
    """Append the rest of a file. `hf_hub_download` would throw an unfinished one away."""
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    have = target.stat().st_size if target.exists() else 0
    if have == size:
        return
    headers = build_hf_headers(token=False, library_name="annotool")
    if 0 < have < size:
        headers |= {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    url = hf_hub_url(model.repository, target.name, revision=model.revision)
    with get_session().stream("GET", url, headers=headers, timeout=_SECONDS_OF_SILENCE) as response:
        if not response.is_success:
            raise ConnectionError(f"the server answered {response.status_code}")
        with target.open("ab" if response.status_code == _PARTIAL_CONTENT else "wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > size:
                    break
    if target.stat().st_size != size:
        # A complete answer of another size is not the file: a hotel's login page, say.
        target.unlink()
        raise ConnectionError(f"the server sent something other than {target.name}")
