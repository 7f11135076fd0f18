"""The arguments and options that commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

folder_argument = click.argument("folder", type=PATH)
library_option = click.option(
    "--library", type=PATH, metavar="DIR", help="Keep the catalog and the cache in DIR."
)
features_option = click.option(
    "--features",
    type=PATH,
    multiple=True,
    help="A file or folder of precomputed features; may be repeated, and is remembered.",
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="Only this tag, even if it is private; may be repeated.",
)
output_option = click.option(
    "-o",
    "--output",
    "output_file",
    type=PATH,
    metavar="FILE",
    help="Write to FILE, not to standard output.",
)
