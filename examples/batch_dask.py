"""Run `vtshape predict` on a Dask cluster, by selecting the Dask backend of joblib.

    pip install "dask[distributed]"

This cluster is two processes on this machine. For a remote one, pass its address to `Client`.
Its workers need vtshape, one thread each, and the inputs and outputs at the same paths.
"""

import sys
from pathlib import Path

from distributed import Client, LocalCluster
from joblib import parallel_config

from vtshape.cli import main

SENTENCES = ["Bonjour à tous.", "Il pleut sur la ville.", "Où est la gare ?", "Un bon vin blanc."]

if __name__ == "__main__":
    Path("sentences").mkdir(exist_ok=True)
    for index, sentence in enumerate(SENTENCES):
        Path("sentences", f"{index}.txt").write_text(sentence, "utf-8")

    cluster = LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster), parallel_config(backend="dask"):
        sys.exit(main(["predict", "sentences", "-o", "results", "--format", "npz,csv", "--jobs", "-1"]))
