"""What the files say of a photo, in words."""

from math import isfinite

from annotool.catalog.details import details_of, sizes_of
from annotool.catalog.photos import PhotoId
from annotool.media.capture import camera_time
from annotool.workspace.workspace import Workspace


def describe_photo(workspace: Workspace, photo: PhotoId) -> dict[str, str]:
    """Return the fields that say something, by name, in the order in which they are shown."""
    database, photos = workspace.catalog.database, workspace.photos
    said, (width, height, size) = details_of(database, photo), sizes_of(database, photo)[0]
    taken, latitude, longitude = (
        column[photo] for column in (photos.taken, photos.latitudes, photos.longitudes)
    )
    position = f"{latitude:.5f}, {longitude:.5f}" if isfinite(latitude) else ""
    megabytes = f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} kB"
    fields = {
        "title": said.title,
        "caption": said.caption,
        "people": said.people,
        "place": "\n".join(filter(None, [said.place, position])),
        "taken": camera_time(taken).isoformat(" ")[:16].removesuffix(" 00:00")
        if isfinite(taken)
        else "",
        "rating": _stars(said.rating or 0),
        "creator": said.creator,
        "rights": said.rights,
        "camera": said.camera,
        "size": f"{width} × {height}, {megabytes}",
    }
    return {name: text for name, text in fields.items() if text}


def _stars(rating: int) -> str:
    return "rejected" if rating < 0 else "★" * rating + "☆" * (5 - rating) if rating else ""
