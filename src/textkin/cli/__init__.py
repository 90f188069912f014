"""The command line. It parses options, calls the Python interface, and prints."""


def main() -> None:
    from textkin.cli.app import run

    run()
