import runpy
from pathlib import Path


def make_method(folder):
    train = runpy.run_path(str(Path(__file__).with_name("_clicks.py")))["train_on_clicks"]
    return train("lstm-dssm:towers=separate,units=48", folder)
