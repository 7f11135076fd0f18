from annotool.terms import Source, Verdict


def add_guesses(workspace, tag, photos, confidence):
    """Accept a tag in bulk, with no spot check, on those of the photos where it is unknown."""
    with workspace.catalog.action("Accept in bulk") as edit:
        known = edit.before.verdicts(photos, tag)[:, 0] != Verdict.UNKNOWN
        rest = [photo for photo, is_known in zip(photos, known, strict=True) if not is_known]
        edit.decide(rest, tag, Verdict.YES, Source.THRESHOLD, confidence)
