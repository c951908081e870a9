import re
from pathlib import Path

import numpy as np
import torch

from vtshape.acoustics.formants import formants
from vtshape.geometry import profile, sections
from vtshape.geometry.parts import PARTS, to_shapes

MANUAL_PATH = Path(__file__).resolve().parents[2] / "docs" / "geometry.md"


def test_manual_examples_give_formants_of_speech():
    introduction, *torch_examples = re.findall(
        r"```python\n(.*?)```", MANUAL_PATH.read_text("utf-8"), re.DOTALL
    )
    namespace = {}
    exec(introduction, namespace)
    assert len(torch_examples) == 2
    for example in torch_examples:
        exec(example, namespace)
        np.testing.assert_allclose(namespace["frequencies"].detach(), namespace["speech"].formants(), atol=2)
    assert namespace["contours"].grad.isfinite().all() and namespace["contours"].grad.any()


def test_torch_example_of_previous_release_still_runs(predicted_speech):
    arrays = predicted_speech.contours
    contours = torch.stack([torch.tensor(arrays[part]) for part in PARTS], dim=1).requires_grad_()
    area_function = sections.area_function(profile.measure(to_shapes(PARTS, contours)), 40)
    frequencies, bandwidths = formants(area_function.areas, area_function.lengths)
    frequencies[:, 1].sum().backward()
    assert contours.grad.isfinite().all() and contours.grad.any()
    assert bandwidths.shape == frequencies.shape
    is_vowel = np.isin(predicted_speech.phones, ["a", "O"])  # this example omits the side passage of /l/
    np.testing.assert_allclose(
        frequencies.detach()[is_vowel], predicted_speech.formants()[is_vowel], rtol=0.02
    )
