"""Tags in and out: tables, XMP and keyword lists."""
