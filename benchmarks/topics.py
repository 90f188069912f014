"""`lsa` at full rank beside TF-IDF, and `lda` on planted topics beside scikit-learn and gensim.

python -m benchmarks.topics
"""

import time
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import textkin
from benchmarks import data
from textkin.support.threads import using_threads

TOPICS, WORDS, TEXTS, LENGTH = 20, 1000, 2000, 60


def full_rank() -> None:
    """Through `encode`, because at full rank `lsa` hands scoring to `tfidf`, which would prove nothing."""
    for name in ("stsb_en", "stsb_zh"):
        texts = data.table(f"{name}/dev.tsv")["text_a"][:800]
        rows = textkin.load("tfidf").encode(texts).astype(np.float64)
        vectors = textkin.load("lsa:dimensions=800").encode(texts)
        gap = np.abs(1 - cdist(vectors, vectors, "cosine") - (rows @ rows.T).toarray()).max()
        print(f"lsa at rank {vectors.shape[1]} on 800 {name} texts: cosines within {gap:.1e} of TF-IDF's")


def planted(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Topics and word counts, drawn as LDA says that they are."""
    chance = np.random.default_rng(seed)
    topics = chance.dirichlet(np.full(WORDS, 0.03), TOPICS)
    return topics, chance.multinomial(LENGTH, chance.dirichlet(np.full(TOPICS, 0.1), TEXTS) @ topics)


def ours(counts: np.ndarray, weights: str) -> Any:
    texts = [" ".join(f"w{word}" for word in np.repeat(np.arange(WORDS), row)) for row in counts]
    topics = textkin.load("lda", topics=TOPICS, weights=weights).fit(texts).topics(WORDS)
    return [[topic.words.get(f"w{word}", 0) for word in range(WORDS)] for topic in topics]


def scikit_learn(counts: np.ndarray) -> Any:
    from scipy.sparse import csr_matrix
    from sklearn.decomposition import LatentDirichletAllocation

    return LatentDirichletAllocation(TOPICS, max_iter=20, random_state=0).fit(csr_matrix(counts)).components_


def gensim(counts: np.ndarray) -> Any:
    from gensim.models import LdaModel

    corpus = [[(word, int(row[word])) for word in np.flatnonzero(row).tolist()] for row in counts]
    names = {word: str(word) for word in range(WORDS)}
    return LdaModel(corpus, TOPICS, names, passes=20, random_state=0, eval_every=None).get_topics()


def recovery() -> None:
    learners = {
        "lda": lambda counts: ours(counts, "idf"),
        "lda:weights=count": lambda counts: ours(counts, "count"),
        "scikit-learn, 20 passes": scikit_learn,
        "gensim, 20 passes": gensim,
    }
    topics, counts = planted(0)
    for name, learn in learners.items():
        learn(counts[:30])  # imports and compiles
        start = time.process_time()
        learnt = learn(counts)
        seconds = time.process_time() - start
        cosines = 1 - cdist(topics, learnt, "cosine")
        matched = cosines[linear_sum_assignment(-cosines)]
        print(
            f"{name}: {(matched > 0.9).sum()} of {TOPICS} topics at a cosine over 0.9, "
            f"mean {matched.mean():.3f}, {seconds:.1f} s of CPU"
        )


def main() -> None:
    from threadpoolctl import threadpool_limits

    with using_threads(1), threadpool_limits(1):
        full_rank()
        recovery()


if __name__ == "__main__":
    main()
