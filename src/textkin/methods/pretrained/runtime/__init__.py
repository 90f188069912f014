"""Runs sentence-transformers checkpoints on ONNX Runtime, without torch."""
