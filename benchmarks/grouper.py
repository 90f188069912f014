"""string_grouper as a whole process, from TSV or JSON Lines files to a CSV file.

python -m benchmarks.grouper dedupe|match THREADS THRESHOLD OUTPUT FILE...

THREADS may be `default`, which is one fewer than the machine has cores.
"""

import csv
import sys

import pandas as pd
import string_grouper

JOBS = {"dedupe": string_grouper.group_similar_strings, "match": string_grouper.match_most_similar}


def names_in(file: str) -> pd.Series:
    if file.endswith(".jsonl"):
        return pd.read_json(file, lines=True, dtype=False)["text"]
    return pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, keep_default_na=False)["name"]


if __name__ == "__main__":
    job, threads, threshold, output, *files = sys.argv[1:]
    options = {} if threads == "default" else {"number_of_processes": int(threads)}
    JOBS[job](*map(names_in, reversed(files)), min_similarity=float(threshold), **options).to_csv(output)
