"""Time a speaker's network on one thread, and compare windowed inference with the unsplit sequence.

python benchmarks/network.py [SPEAKER]

The peer is the network of Ribeiro et al. (2021) with as many parts, run by PyTorch's own GRU.
"""

import argparse
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from vtshape.model.network import PaperNetwork
from vtshape.model.recurrence import estimate_time_constants
from vtshape.model.speaker import Speaker
from vtshape.phonetics.timeline import Timeline

# (label, duration in seconds, repeat count)
INPUTS = (("A sentence", 2.5, 20), ("5 s", 5, 10), ("30 s", 30, 5), ("6 minutes", 360, 2))
ACCURACY_INPUT_SECONDS = 120


def create_random_timeline(tokens: Sequence[str], duration: float, hold_duration: float = 0.0) -> Timeline:
    """Return random phones of 30 to 130 ms. Every fiftieth is longer by `hold_duration` seconds."""
    generator = np.random.default_rng(0)
    phone_durations = generator.uniform(0.03, 0.13, round(duration / 0.08))
    phone_durations[::50] += hold_duration
    edges = np.append(0, phone_durations.cumsum())
    edges = edges[: np.searchsorted(edges, duration) + 1]
    return Timeline(tuple(generator.choice(tokens, len(edges) - 1).tolist()), edges)


def measure_min_seconds(function: Callable[[], object], repeat_count: int) -> float:
    """Return the shortest processor time of `repeat_count` calls."""
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=repeat_count))


def print_speed_table(speaker: Speaker, phones: Sequence[str]) -> None:
    paper_network = PaperNetwork(len(speaker.tokens), len(speaker.parts)).eval()
    print("| Input | Frames | vtshape, µs per frame | The paper's network, µs per frame | Ratio |")
    print("|---|---|---|---|---|")
    for label, duration, repeat_count in INPUTS:
        timeline = create_random_timeline(phones, duration)
        token_ids, token_weights = paper_network.encode_timeline(timeline, speaker.tokens, speaker.fps)
        microseconds, peer_microseconds = (
            1e6 * measure_min_seconds(function, repeat_count) / len(token_ids)
            for function in (
                partial(speaker.predict_motion, timeline),
                partial(paper_network, token_ids[None], token_weights[None]),
            )
        )
        print(
            f"| {label} | {len(token_ids):,} | {microseconds:.0f} | {peer_microseconds:.0f} "
            f"| {peer_microseconds / microseconds:.1f}x |",
            flush=True,
        )


def print_window_errors(speaker: Speaker, phones: Sequence[str]) -> None:
    network = speaker.network
    for label, timeline in {
        "no pauses": create_random_timeline(phones, ACCURACY_INPUT_SECONDS),
        "phones held for 8 s": create_random_timeline(speaker.tokens, ACCURACY_INPUT_SECONDS, 8),
    }.items():
        token_ids, token_weights = network.encode_timeline(timeline, speaker.tokens, speaker.fps)
        expected = network.decode_coefficients(network(token_ids[None], token_weights[None])[0][0])
        actual = network.decode_coefficients(speaker.predict_motion(timeline).coefficients)
        max_error_mm = 10 * (actual - expected).norm(dim=-1).max()
        print(f"Maximum distance from the unsplit result, {label}: {max_error_mm:.4f} mm")


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speaker", nargs="?", default="french", help="a bundled name or a speaker file")
    speaker = Speaker.load(parser.parse_args().speaker)
    torch.set_num_threads(1)
    phones = [token for token in speaker.tokens if token != "#"]
    print_speed_table(speaker, phones)
    print_window_errors(speaker, phones)

    network = speaker.network
    inputs = network.encode_timeline(create_random_timeline(speaker.tokens, 30), speaker.tokens, speaker.fps)
    max_time_constant = (
        estimate_time_constants(network.rnn, network.embed_tokens(*inputs)).max() / speaker.fps
    )
    print(
        f"Longest time constant of a unit: {max_time_constant:.2f} s. The window overlap increases with it."
    )


if __name__ == "__main__":
    main()
