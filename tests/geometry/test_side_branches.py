import numpy as np
import pytest
import torch

import vtshape
from vtshape.geometry import profile, sections, velum
from vtshape.geometry.side_branches import compute_side_branches
from vtshape.geometry.tract_scale import TractScale


@pytest.fixture(scope="module")
def compute_branches(build_contours):
    def compute_frame_branches(*frames, **options):
        contours = build_contours(*frames)
        return compute_side_branches(contours, profile.measure(contours, **options))

    return compute_frame_branches


def compute_volume(branch):
    return (branch.areas * branch.lengths).sum(1)


def test_nasal_cavity_starts_at_port_area_and_position(build_contours, compute_branches, predicted_frames):
    contours = build_contours(*predicted_frames)
    cavity, port = compute_branches(*predicted_frames)["nasal"], velum.compute_nasal_port(contours)
    assert port.area.min() == 0 and port.area.max() > 0.3
    torch.testing.assert_close(cavity.areas[:, 0], port.area)
    port_position = sections.area_function(profile.measure(contours), 40).port_position
    torch.testing.assert_close(cavity.junction_position, port_position)


def test_only_velar_sections_of_nasal_cavity_follow_velum(compute_branches, displace_part):
    frames = [displace_part("soft_palate", (offset, 0), (25, 49), (1, 0)) for offset in (0.45, -0.4)]
    area_changes = compute_branches(*frames)["nasal"].areas.diff(dim=0)[0]
    assert (area_changes[:4] > 0.1).all()
    assert (area_changes[4:] == 0).all()


def test_junctions_are_in_anatomical_order(compute_branches, compute_sections, predicted_frames):
    branches = compute_branches(*predicted_frames)
    piriform, nasal, sublingual = (
        branches[name].junction_position for name in ("piriform", "nasal", "sublingual")
    )
    assert ((piriform > 1) & (piriform < 2.5)).all()
    assert ((piriform + 3 < nasal) & (nasal + 4 < sublingual)).all()
    assert (sublingual < compute_sections(*predicted_frames).lengths.sum(dim=1)).all()


@pytest.mark.parametrize("name", ["nasal", "piriform", "sublingual"])
def test_branch_lengths_and_junction_scale_with_speaker(compute_branches, name):
    unscaled, scaled = (compute_branches({}, scale=TractScale(size))[name] for size in (1.0, 1.2))
    torch.testing.assert_close(scaled.lengths, 1.2 * unscaled.lengths)
    torch.testing.assert_close(scaled.junction_position, 1.2 * unscaled.junction_position)
    assert compute_volume(scaled) > 1.2**2 * compute_volume(unscaled)


def test_sublingual_overlap_is_zero_under_overhanging_tip(compute_branches, displace_part):
    overhang = displace_part("tongue", (-0.7, 0.9), (32, 42, 46), (0, 1, 0))
    retraction = displace_part("tongue", (1.5, 0.5), (30, 42, 49), (0, 1, 0))
    cavity = compute_branches(overhang, retraction)["sublingual"]
    overlap_fractions = cavity.overlap_volume / compute_volume(cavity)
    assert overlap_fractions[0] == 0
    assert 0.5 < overlap_fractions[1] <= 1


@pytest.mark.parametrize("vowel", ["a", "i", "u"])
def test_sublingual_cavity_is_large_in_postalveolar_and_small_in_dental(vowel):
    speech = vtshape.predict(phones=[(token, 0.12) for token in (vowel, "S", vowel, "t", vowel)])
    postalveolar, dental = compute_volume(speech.at([0.18, 0.42]).get_side_branches()["sublingual"])
    assert postalveolar > 2
    assert dental < min(1.2, postalveolar / 3)


def test_tongue_body_place_distinguishes_back_vowels():
    speech = vtshape.predict(phones=[(vowel, 0.2) for vowel in ("i", "u", "o", "O", "a")])
    variables = speech.at(0.1 + 0.2 * np.arange(5)).tract_variables()
    front_place, *back_places = variables["tongue_body_constriction_place"]
    assert front_place < back_places[0] < back_places[-1] - 1
    assert np.diff(np.sort(back_places)).min() > 0.01
