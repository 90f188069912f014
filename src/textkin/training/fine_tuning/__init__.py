"""Adapting the pretrained methods to the user's pairs."""
