"""Methods that come trained: the built-in table and downloaded transformers."""
