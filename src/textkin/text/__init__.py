"""From raw text to keys, tokens, features and conflicts."""
