import textkin


def make_method(folder):
    """With fewer dimensions than the suite has texts, or it would only be tfidf again."""
    return textkin.load("lsa:dimensions=10")
