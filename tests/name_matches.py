from annotool.progress import silent


def name_matches(views, tags):
    """Return how well each photo matches each (path, description), shape (photos, tags).

    It is NaN for a photo that is not encoded yet, and None without a text tower.
    """
    index, encoder = views.region_index(), views.texts()
    if index is None or encoder is None or (texts := encoder.of_tags(tags, silent)) is None:
        return None
    return index.matches(index.of_texts(texts, texts), len(index.regions)).scores
