"""The stored, changeable index. docs/index.md describes its folder."""
