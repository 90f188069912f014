"""Methods that look words up in a hierarchy of meanings."""
