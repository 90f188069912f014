"""The jobs: compare, score, match, dedupe, search and embed. Each works with every method."""
