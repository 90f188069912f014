"""`transformer` and `cross-encoder` beside sentence-transformers: agreement, int8's cost, speed and start-up.

python -m benchmarks.transformer [agreement] [quality] [speed] [thresholds]
"""

import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.stats import spearmanr

import textkin
from benchmarks import data
from benchmarks.linking import MATCHING_SETS, Linking
from benchmarks.thresholds import STEPS, VERDICT_SETS
from textkin.methods.pretrained import cross_encoder
from textkin.methods.pretrained.runtime.classifier import PairClassifier
from textkin.methods.pretrained.runtime.encoder import DEFAULT_MODEL, SentenceEncoder
from textkin.methods.pretrained.transformer import Transformer
from textkin.support.threads import thread_count

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MARCO = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENGLISH, BOTH = ("stsb_en",), ("stsb_en", "stsb_zh")
BATCH_SIZES = (16, 32, 64)
ROUNDS = 3
TIMED_SENTENCES = 1000
SAMPLED_ROWS, SAMPLED_PAIRS, CANDIDATES = 120, 500, 3
START = (
    "from textkin.methods.pretrained.transformer import Transformer; Transformer(model={!r}).encode(['cat'])"
)


def read_pairs(name: str, split: str = "test") -> tuple[list[str], list[str], list[float]]:
    pairs = data.table(f"{name}/{split}.tsv")
    return pairs["text_a"], pairs["text_b"], [float(label) for label in pairs["label"]]


def sentences(sets: tuple[str, ...], count: int) -> list[str]:
    """Distinct ones, since textkin encodes a repeated text once and sentence-transformers does not."""
    distinct = {text for name in sets for side in read_pairs(name)[:2] for text in side}
    return random.Random(0).sample(sorted(distinct), count)


def agreement() -> None:
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    print("Largest difference from sentence-transformers in fp32 (target: 1e-4)")
    for model, sets in ((DEFAULT_MODEL, BOTH), (MINILM, ENGLISH), (E5, ENGLISH)):
        texts, ours = sentences(sets, 200), SentenceEncoder(model, "fp32", "cpu")
        theirs = SentenceTransformer(model, device="cpu").encode(texts, prompt=ours.prompts["query"])
        print(f"  {model}: {np.abs(ours.encode(texts, 'query') - theirs).max():.1e}")
    for model, name in ((cross_encoder.DEFAULT_MODEL, "stsb_zh"), (MARCO, "stsb_en")):
        a, b = (side[::14] for side in read_pairs(name)[:2])
        peer = CrossEncoder(model, device="cpu", activation_fn=torch.nn.Identity())
        theirs = peer.predict(list(zip(a, b, strict=True)))
        print(f"  {model}: {np.abs(PairClassifier(model, 'fp32', 'cpu').logits(a, b) - theirs).max():.1e}")


def quality() -> None:
    print("Spearman x100 on test (target: int8 within 0.3 of fp32), and int8's change to a score")
    runs = [(Transformer, DEFAULT_MODEL, name) for name in BOTH]
    runs += [(Transformer, MINILM, "stsb_en"), (Transformer, E5, "stsb_en")]
    runs += [(cross_encoder.CrossEncoder, cross_encoder.DEFAULT_MODEL, "stsb_zh")]
    runs += [(cross_encoder.CrossEncoder, MARCO, "stsb_en")]
    for method, model, name in runs:
        a, b, labels = read_pairs(name)
        exact, rounded = (
            method(model=model, precision=p, device="cpu").score(a, b) for p in ("fp32", "int8")
        )
        fp32, int8 = (100 * spearmanr(scores, labels).statistic for scores in (exact, rounded))
        change = np.abs(rounded - exact)
        print(
            f"  {model}, {name}: fp32 {fp32:.2f}, int8 {int8:.2f}; "
            f"mean {change.mean():.4f}, largest {change.max():.3f}",
            flush=True,
        )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed() -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(thread_count())
    print(f"Sentences a second on {thread_count()} cores, best of {ROUNDS} rounds taken in turn")
    for model, sets, target in ((MINILM, ENGLISH, 2.5), (DEFAULT_MODEL, BOTH, 2.0)):
        texts, peer = sentences(sets, TIMED_SENTENCES), SentenceTransformer(model, device="cpu")
        ours = {
            precision: Transformer(model=model, precision=precision, device="cpu")
            for precision in ("int8", "fp32")
        }
        for encoder in (peer, *ours.values()):
            encoder.encode(texts[:32])
        work = {name: partial(method.encode, texts) for name, method in ours.items()}
        work |= {size: partial(peer.encode, texts, batch_size=size) for size in BATCH_SIZES}
        best = {name: seconds(run) for name, run in work.items()}
        size = min(BATCH_SIZES, key=best.get)
        for name in ("int8", "fp32", size) * (ROUNDS - 1):
            best[name] = min(best[name], seconds(work[name]))
        rates = {name: len(texts) / taken for name, taken in best.items()}
        start = partial(subprocess.run, [sys.executable, "-c", START.format(model)], check=True)
        ready = min(seconds(start) for _ in range(ROUNDS))
        print(
            f"  {model}\n    sentence-transformers, batch size {size}: {rates[size]:.0f}\n"
            f"    fp32: {rates['fp32']:.0f} ({rates['fp32'] / rates[size]:.2f}x)\n"
            f"    int8: {rates['int8']:.0f} ({rates['int8'] / rates[size]:.2f}x; target {target}x)\n"
            f"    new process to first vector: {ready:.2f} s (target 2 s)"
        )


def link_curve(name: str, job: str) -> Callable[[float], float]:
    """Link F1 over sampled dev rows, each with its best few candidates by tfidf."""
    linking, method = Linking.load(name, half_right=job == "match"), cross_encoder.CrossEncoder()
    dev = sorted(filter(data.is_dev, linking.left["id"]))
    ids = set(random.Random(0).sample(dev, SAMPLED_ROWS))
    left = data.rows_where(linking.left, [id in ids for id in linking.left["id"]])
    rows = textkin.match(left, linking.right, on=linking.on, method="tfidf", k=CANDIDATES, threshold=0.01)
    rows = [row for row in rows if row.right_id]
    a = [left[linking.on][row.left_row] for row in rows]
    b = [linking.right[linking.on][row.right_row] for row in rows]
    scores = (method.score(a, b) + method.score(b, a)) / 2 if job == "dedupe" else method.score(a, b)
    links = sorted((score, row.left_id, row.right_id) for score, row in zip(scores, rows, strict=True))
    if job != "dedupe":  # a match keeps the best candidate alone
        links = list({link[1]: link for link in links}.values())
    return lambda t: linking.f1((link[1:] for link in links if link[0] >= t), ids.__contains__)


@cache
def rated_sample(name: str) -> tuple[np.ndarray, np.ndarray]:
    sample = random.Random(0).sample(list(zip(*read_pairs(name, "dev"), strict=True)), SAMPLED_PAIRS)
    a, b, labels = zip(*sample, strict=True)
    return cross_encoder.CrossEncoder().score(a, b), np.array(labels)


def verdict_curve(name: str, lowest_label: float) -> Callable[[float], float]:
    scores, labels = rated_sample(name)
    truth = labels >= lowest_label
    return lambda t: 50 * float(np.mean(scores[truth] >= t) + np.mean(scores[~truth] < t))


def thresholds() -> None:
    """benchmarks/thresholds.py on samples, since a cross-encoder would take hours over its shortlists."""
    print("Default thresholds of cross-encoder, on dev data")
    steps = [0.01, 0.02, 0.05, *STEPS, 0.98, 0.99, 0.995, 0.999]  # a sigmoid crowds the ends of the scale
    curves = {
        job: [link_curve(name, job) for name in MATCHING_SETS] for job in ("match", "one_to_one", "dedupe")
    }
    curves |= {job: [verdict_curve(*pair) for pair in sets.items()] for job, sets in VERDICT_SETS.items()}
    for job, of_sets in curves.items():
        figures = np.array([[curve(step) for curve in of_sets] for step in steps])
        means = figures.mean(axis=1)
        best = np.flatnonzero(means >= means.max() - 0.2)[-1]
        print(f"  {job}: {steps[best]} gives {np.round(figures[best], 1).tolist()}")


def main() -> None:
    parts = {part.__name__: part for part in (agreement, quality, speed, thresholds)}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(f"Name any of: {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
