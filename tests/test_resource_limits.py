"""Forked workers finish, and oversized input is rejected, in a process with capped memory and time."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import format as npy_format

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, /proc and RLIMIT_AS")

RELEASED_RESULT_PATH = Path(__file__).with_name("released_files") / "predicted.npz"
TIMEOUT_SECONDS = 240  # includes importing torch on a loaded machine

SCRIPT = """
import json, multiprocessing, resource, sys, time
from pathlib import Path
import numpy as np, torch, vtshape

def count_frames(duration):
    return len(vtshape.predict(phones=[("a", duration)]).formants())

torch.set_num_threads(2)
count_frames(12)
with multiprocessing.get_context("fork").Pool(1) as pool:
    try:
        results = {"fork": pool.apply_async(count_frames, [12]).get(60)}
    except multiprocessing.TimeoutError:
        results = {"fork": "timeout"}
results["parent_thread_count"] = torch.get_num_threads()

torch.set_num_threads(1)
speech = vtshape.predict(phones=[("a", 10)])
vtshape.load(sys.argv[2])
max_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 150 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
max_seconds = int(time.process_time()) + 10
resource.setrlimit(resource.RLIMIT_CPU, (max_seconds, max_seconds))
calls = {
    "predict": lambda: vtshape.predict(phones=[("a", 3600)], fps=2000),
    "at": lambda: speech.at(np.arange(1_500_001)),
    "frequencies": lambda: speech.transfer_function(np.zeros(10**6)),
    "result": lambda: speech.at(np.arange(1_400_000)).map_frames(
        lambda frames: {"values": frames.side_passage[:, None].expand(-1, 10_000)}
    ),
}
for path in Path(sys.argv[1]).iterdir():
    calls[path.stem] = lambda path=path: vtshape.load(path).resample(50)
for name, call in calls.items():
    try:
        results[name] = repr(call())
    except vtshape.VtshapeError as error:
        results[name] = str(error)
print(json.dumps(results))
"""


def write_modified_result(path, key, descr, shape, chunks, compression=zipfile.ZIP_DEFLATED):
    """Copy the released result, with the array `key` replaced by a header and raw data."""
    with (
        zipfile.ZipFile(RELEASED_RESULT_PATH) as source,
        zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive,
    ):
        for name in sorted(set(source.namelist()) - {f"{key}.npy"}):
            archive.writestr(name, source.read(name))
        with archive.open(f"{key}.npy", "w") as member:
            npy_format.write_array_header_1_0(
                member, {"descr": descr, "fortran_order": False, "shape": shape}
            )
            for chunk in chunks:
                member.write(chunk)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("oversized")
    zero_chunks = [bytes(2**20)] * 260
    write_modified_result(directory / "compressed.npz", "contours/tongue", "<f4", (260 * 2**18,), zero_chunks)
    write_modified_result(directory / "declared_shape.npz", "times", "<f8", (10**10,), [bytes(80)])
    write_modified_result(directory / "empty_items.npz", "timeline/tokens", "<U0", (10**10,), [])
    write_modified_result(directory / "frames.npz", "times", "|i1", (2 * 10**6,), [bytes(2 * 10**6)])
    write_modified_result(directory / "bzip2.npz", "fps", "<f8", (), [bytes(8)], zipfile.ZIP_BZIP2)
    write_modified_result(directory / "duration.npz", "timeline/edges", "<f8", (6,), [np.arange(6) * 1e9])
    command = [sys.executable, "-c", SCRIPT, directory, RELEASED_RESULT_PATH]
    process = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


def test_forked_worker_finishes_after_parent_used_threads(results):
    assert (results["fork"], results["parent_thread_count"]) == (600, 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("predict", "fps=2000 gives 7,200,000 frames in 3600 s (maximum 1,500,000 frames)"),
        ("at", "times has 1,500,001 frames"),
        ("frequencies", "frequencies has 1,000,000 values"),
        ("result", "would take 52.2 GiB"),
        ("compressed", "decompress to 260 MiB, over the limit of 256 MiB"),
        ("declared_shape", "times declares shape (10000000000,)"),
        ("empty_items", "tokens declares shape (10000000000,)"),
        ("frames", "times has 2,000,000 entries"),
        ("bzip2", "unsupported compression method"),
        ("duration", "maximum 1,500,000 frames"),
    ],
)
def test_oversized_input_is_rejected_before_allocation(results, name, message):
    assert message in results[name]
