"""Tags in and out of a collection: tables, backups, keywords and sidecars."""
