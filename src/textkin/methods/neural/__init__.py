"""Networks trained on the user's data, one paper to a file. They need PyTorch."""
