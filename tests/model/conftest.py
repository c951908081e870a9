import numpy as np
import pytest
import torch

from vtshape.model.network import CompactNetwork
from vtshape.model.speaker import Speaker
from vtshape.phonetics.timeline import Timeline


@pytest.fixture
def speaker():
    """An untrained speaker whose contours move by several cm."""
    torch.manual_seed(0)
    network = CompactNetwork(4, 2, embedding_size=8, hidden_size=12, component_count=5, has_side_passage=True)
    network.mean.normal_()
    network.basis.normal_(std=5)
    return Speaker(network.eval(), ("#", "a", "i", "p"), ("tongue", "lower_lip"), 50.0)


@pytest.fixture
def create_random_timeline():
    """A function that returns a timeline of random phones, without pauses, of a duration in seconds."""

    def create_timeline(duration, start=0.0):
        generator = np.random.default_rng(0)
        phone_durations = generator.uniform(0.01, 0.15, round(duration / 0.08))
        tokens = tuple(generator.choice(["a", "i", "p"], len(phone_durations)).tolist())
        return Timeline(tokens, start + np.append(0, phone_durations.cumsum()))

    return create_timeline
