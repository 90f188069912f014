"""`textkin words`: ask word vectors for neighbours and analogies, or export them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from textkin.cli import options as shared
from textkin.cli.declare import Argument, Option
from textkin.cli.output import print_json, print_rows

if TYPE_CHECKING:
    from textkin.methods.vector_space.word_vectors import Neighbour, WordVectors


_SOURCES = "A saved model, a file of word vectors or a spaCy model."
Vectors = Annotated[
    str | None, Option("--vectors", "-v", metavar="V", help=f"{_SOURCES} Default: the built-in table.")
]
Count = Annotated[int, Option("-k", metavar="K", help="How many words to show.")]


def nearest(
    word: Annotated[str, Argument(metavar="WORD")],
    vectors: Vectors = None,
    k: Count = 10,
    json: shared.Json = False,
) -> None:
    """List the words closest to a word."""
    _show(_open(vectors).nearest(word, k), json)


def analogy(
    a: Annotated[str, Argument(metavar="A")],
    b: Annotated[str, Argument(metavar="B")],
    c: Annotated[str, Argument(metavar="C")],
    vectors: Vectors = None,
    k: Count = 10,
    json: shared.Json = False,
) -> None:
    """A is to B as C is to what? For example: man king woman."""
    _show(_open(vectors).analogy(a, b, c, k), json)


def export(
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="Binary for .bin, else text; .gz compresses it.")
    ],
    vectors: Vectors = None,
    binary: Annotated[bool | None, Option("--binary/--text", help="Override what the name says.")] = None,
    overwrite_input: shared.OverwriteInput = False,
) -> None:
    """Write the vectors in word2vec format."""
    from textkin.files.atomic import check_destination

    check_destination(output, [vectors] if vectors else [], overwrite_input)
    _open(vectors).export(output, binary=binary)


def _open(source: str | None) -> "WordVectors":
    from textkin.methods.vector_space.word_vectors import open_vectors

    return open_vectors(source)


def _show(neighbours: "list[Neighbour]", json: bool) -> None:
    if json:
        print_json([{"word": word, "cosine": round(cosine, 6)} for word, cosine in neighbours])
    else:
        print_rows(["word", "cosine"], [[word, f"{cosine:.3f}"] for word, cosine in neighbours])
