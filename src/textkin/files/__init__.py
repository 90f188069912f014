"""Tables, model folders and the other files that textkin reads and writes."""
