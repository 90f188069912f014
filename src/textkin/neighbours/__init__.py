"""Search for the closest documents, over whatever a method has made of the texts."""
