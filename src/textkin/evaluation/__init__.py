"""Labelled data, metrics, and measuring methods against them."""
