"""The method contract, the registry, and a folder for each family of methods."""
