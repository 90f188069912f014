"""Methods that place words or texts in a space learnt from a corpus."""
