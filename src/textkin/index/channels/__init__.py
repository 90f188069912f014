"""For each kind of method: what to store of a document, and how to search what was stored."""
