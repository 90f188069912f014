"""Fine-tuned `static` and `transformer`, beside themselves untuned.

python -m benchmarks.fine_tuning [RUN...] [--threads N] [--keep FOLDER]
"""

import argparse
import tempfile
from pathlib import Path

import textkin
from benchmarks.trained import test_figures, train_and_test

# A run's name is METHOD-TEST_SET, and its value what follows `textkin train METHOD`.
RUNS = {
    "static-bq": "$TEXTKIN_DATA/bq/train_part.tsv.gz --dev $TEXTKIN_DATA/bq/dev.tsv",
    "static-sick": "$TEXTKIN_DATA/sick/train.tsv --dev $TEXTKIN_DATA/sick/dev.tsv",
    "static-nfcorpus": "$TEXTKIN_DATA/nfcorpus",
    "transformer-stsb_zh": "$TEXTKIN_DATA/stsb_zh/train.tsv --dev $TEXTKIN_DATA/stsb_zh/dev.tsv",
}


def measure(run: str, folder: Path, threads: int | None) -> None:
    method, test = run.split("-")
    model = folder / run
    train_and_test(f"{method} {RUNS[run]}", test, model, threads)
    others = [method, "hybrid", f"hybrid:model={model}"] if method == "static" else [method]
    for spec in others:
        print(f"  {spec.replace(str(model), 'MODEL')}:", end="")
        test_figures(textkin.load(spec), test, threads)
    if run == "static-bq":
        for name, spec in (("static", "static"), ("MODEL", model)):
            print(f"  Outside its field, {name}:", end="")
            test_figures(textkin.load(spec), "lcqmc", threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"Any of {', '.join(RUNS)}. Default: all.")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--keep", type=Path, help="A folder to leave the models in.")
    options = parser.parse_args()
    if strange := set(options.runs) - set(RUNS):
        parser.error(f"There is no run {strange.pop()}.")
    with tempfile.TemporaryDirectory() as scratch:
        for run in options.runs or RUNS:
            measure(run, options.keep or Path(scratch), options.threads)


if __name__ == "__main__":
    main()
