"""The curator's work in SQLite: photos, vocabulary, decisions and history."""
