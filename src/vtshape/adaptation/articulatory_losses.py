"""What each French phone requires of the tract, as losses that are 0 where it is met with a margin."""

import torch
from torch import Tensor

from vtshape.geometry import tract_variables, velum, walls
from vtshape.geometry.curves import compute_signed_distance
from vtshape.geometry.parts import UPPER_INCISOR_TIP_INDEX, PlanarContours
from vtshape.geometry.walls import Articulator
from vtshape.phonetics.phone_set import FRICATIVES, GLIDES, NASAL_VOWELS, NASALS, SILENCE, STOPS, VOWELS
from vtshape.tract_frames import TractFrames

_CLOSURE_GAP_CM = -0.05  # past contact
_MAX_LIP_COMPRESSION_CM = 0.19
_MIN_NASAL_PORT_GAP_CM = 0.27
_MIN_VOWEL_AREA_CM2 = 0.19
_MIN_CONSONANT_AREA_CM2 = 0.075
_MIN_SIDE_PASSAGE_CM2 = 0.16
_MAX_CLOSED_SIDE_PASSAGE_CM2 = -0.05
_MAX_PAUSE_LIP_GAP_CM = 0.6
_MIN_PAUSE_FRAME_COUNT = 5
_MIN_THROAT_GAP_CM = 0.15
_MAX_ROUNDED_LIP_AREA_CM2 = 0.42

# tokens -> (range of axial positions in cm, largest area in cm²) of the constriction that the tongue makes
_TONGUE_CONSTRICTIONS = {
    ("s", "z"): ((-1.7, -0.3), 0.22),
    ("S", "Z"): ((-3.1, -1.3), 0.24),
    ("R",): ((-9.0, -6.7), 0.38),
    ("j", "H"): ((-4.5, -1.5), 0.55),
    ("w",): ((-8.0, -4.7), 0.55),
}
_MAX_LABIODENTAL_AREA_CM2 = 0.2
_MAX_LABIODENTAL_GAP_CM = 0.22
_MIDDLE_FRAME_TOLERANCE = 0.03  # cm or cm²
_EXCLUDED_AREA_CM2 = 99.0

_TONGUE_PALATAL_POINTS = slice(24, 36)
_TONGUE_ROOT_POINTS = slice(4, 14, 2)
_EPIGLOTTIS_TIP_POINTS = slice(24, 36, 3)


class PhoneRuns:
    """The runs of equal tokens in a batch of frames. Each method sums a shortfall over chosen frames.

    A run that the edge of a sequence cuts, or that fills one frame only, is exempt.

    Args:
        token_ids: The index of the dominant token of each frame, shape (B, T).
        inventory: The tokens that the indices refer to.
    """

    def __init__(self, token_ids: Tensor, inventory: tuple[str, ...]) -> None:
        is_run_start = torch.nn.functional.pad(token_ids.diff(dim=1) != 0, (1, 0), value=True)
        self._inventory = inventory
        self._token_ids = token_ids.flatten()
        self._run_indices = is_run_start.flatten().cumsum(dim=0) - 1
        run_lengths = self._run_indices.bincount()
        run_centres = run_lengths.cumsum(dim=0) - (run_lengths + 1) / 2
        frame_indices = torch.arange(len(self._token_ids), device=token_ids.device)
        self._is_middle = (frame_indices - run_centres[self._run_indices]).abs() <= 0.5
        is_scored_run = run_lengths > 1
        is_scored_run[self._run_indices.view_as(token_ids)[:, [0, -1]]] = False
        self._is_scored = is_scored_run[self._run_indices]
        self.run_lengths = run_lengths[self._run_indices]

    def sum_all_frames(self, tokens: tuple[str, ...], shortfall: Tensor) -> Tensor:
        """Sum the positive part of a shortfall over every frame of some phones.

        Args:
            tokens: The phones to include.
            shortfall: The shortfall in each frame, shape (B * T,).

        Returns:
            A scalar.
        """
        token_ids = self._token_ids.new_tensor([self._inventory.index(token) for token in tokens])
        return (shortfall.relu() * (self._is_scored & torch.isin(self._token_ids, token_ids))).sum()

    def sum_middle_frames(self, tokens: tuple[str, ...], shortfall: Tensor) -> Tensor:
        """As `sum_all_frames`, over the one or two middle frames of each run.

        Args:
            tokens: The phones to include.
            shortfall: The shortfall in each frame, shape (B * T,).

        Returns:
            A scalar.
        """
        return self.sum_all_frames(tokens, shortfall * self._is_middle)

    def sum_best_frames(self, tokens: tuple[str, ...], shortfall: Tensor) -> Tensor:
        """As `sum_all_frames`, over the frame of each run that has the least shortfall.

        Args:
            tokens: The phones to include.
            shortfall: The shortfall in each frame, shape (B * T,).

        Returns:
            A scalar.
        """
        minima = torch.zeros_like(shortfall).scatter_reduce(
            0, self._run_indices, shortfall.detach(), "amin", include_self=False
        )
        return self.sum_all_frames(tokens, shortfall * (shortfall == minima[self._run_indices]))


def compute_articulatory_loss(
    frames: TractFrames, raw_contours: PlanarContours, raw_side_passage: Tensor, runs: PhoneRuns
) -> Tensor:
    """Sum the shortfalls of closures, constrictions, the nasal port and the rest posture.

    Args:
        frames: N frames after collisions are resolved.
        raw_contours: The same frames before that, on the reference anatomy. Their signed distances have a
            gradient where tissues are in contact.
        raw_side_passage: The side passage in cm² before it is clamped at 0, shape (N,).
        runs: The phones of the frames.

    Returns:
        A scalar: the shortfalls, in cm or cm², per frame.
    """
    contours = raw_contours | {"soft_palate": frames.reference_contours["soft_palate"]}
    lip_gap, port_gap = tract_variables.compute_lip_gap(contours), velum.compute_port_gap(raw_contours)
    roof = walls.build_roof(contours)[..., : walls.ROOF_INCISOR_TIP_INDEX + 1]
    tongue_gaps = compute_signed_distance(contours["tongue"], roof)[0]
    tip_gap = tongue_gaps[:, tract_variables.TONGUE_TIP_POINTS].amin(dim=1)
    body_gap = tongue_gaps[:, tract_variables.TONGUE_BODY_POINTS].amin(dim=1)
    palatal_gap = tongue_gaps[:, _TONGUE_PALATAL_POINTS].amin(dim=1)
    incisor_tip = contours["hard_palate"][..., UPPER_INCISOR_TIP_INDEX, None]
    labiodental_gap = compute_signed_distance(incisor_tip, contours["lower_lip"].flip(-1))[0][:, 0]
    throat = torch.cat(
        [contours["epiglottis"][..., _EPIGLOTTIS_TIP_POINTS], contours["tongue"][..., _TONGUE_ROOT_POINTS]],
        dim=-1,
    )
    throat_gap = compute_signed_distance(throat, contours["pharynx"][..., ::2])[0].amin(dim=1)

    profile = frames.profile
    areas = profile.areas + _EXCLUDED_AREA_CM2 * (profile.lengths == 0)

    def compute_min_area(is_included: Tensor) -> Tensor:
        return (areas + _EXCLUDED_AREA_CM2 * ~is_included).amin(dim=1)

    penetration = torch.stack([lip_gap, tip_gap, body_gap, palatal_gap, labiodental_gap]).clamp(max=0)
    min_area = areas.amin(dim=1) + penetration.sum(dim=0)
    lip_area = compute_min_area(profile.articulators == Articulator.LOWER_LIP)
    side_shortfall = raw_side_passage - _MAX_CLOSED_SIDE_PASSAGE_CM2
    # tokens -> shortfall of the gesture that they must complete
    gesture_shortfalls = {
        ("p", "b", "m"): lip_gap - _CLOSURE_GAP_CM,
        ("t", "d", "n"): torch.maximum(tip_gap - _CLOSURE_GAP_CM, side_shortfall),
        ("k", "g", "N"): torch.maximum(body_gap - _CLOSURE_GAP_CM, side_shortfall),
        ("J",): torch.maximum(palatal_gap - _CLOSURE_GAP_CM, side_shortfall),
        ("l",): torch.maximum(tip_gap - _CLOSURE_GAP_CM, _MIN_SIDE_PASSAGE_CM2 - raw_side_passage),
        ("f", "v"): torch.maximum(
            lip_area - _MAX_LABIODENTAL_AREA_CM2, labiodental_gap - _MAX_LABIODENTAL_GAP_CM
        ),
        ("H", "w"): lip_area - _MAX_ROUNDED_LIP_AREA_CM2,
        NASALS + NASAL_VOWELS: _MIN_NASAL_PORT_GAP_CM - port_gap,
        STOPS + FRICATIVES: port_gap - _CLOSURE_GAP_CM / 2,
    }
    for tokens, ((back, front), max_area) in _TONGUE_CONSTRICTIONS.items():
        is_in_range = (profile.axial_positions > back) & (profile.axial_positions < front)
        gesture_shortfalls[tokens] = compute_min_area(is_in_range) - max_area

    # A gesture that is complete in one frame only would give too short a closure or frication.
    is_long = runs.run_lengths > 3
    losses = [
        *(runs.sum_best_frames(tokens, shortfall) for tokens, shortfall in gesture_shortfalls.items()),
        *(
            0.5 * runs.sum_middle_frames(tokens, (shortfall - _MIDDLE_FRAME_TOLERANCE) * is_long)
            for tokens, shortfall in gesture_shortfalls.items()
        ),
        runs.sum_all_frames(FRICATIVES, _MIN_CONSONANT_AREA_CM2 - min_area),
        runs.sum_middle_frames((*GLIDES, "R"), _MIN_CONSONANT_AREA_CM2 - min_area),
        runs.sum_middle_frames(VOWELS, _MIN_VOWEL_AREA_CM2 - min_area),
        runs.sum_best_frames(("l",), _MIN_SIDE_PASSAGE_CM2 - areas.amin(dim=1)),
        runs.sum_all_frames(
            (SILENCE,), (lip_gap - _MAX_PAUSE_LIP_GAP_CM) * (runs.run_lengths >= _MIN_PAUSE_FRAME_COUNT)
        ),
        (-_MAX_LIP_COMPRESSION_CM - lip_gap).relu().sum(),
        (_MIN_THROAT_GAP_CM - throat_gap).relu().sum(),
    ]
    return torch.stack(losses).sum() / len(raw_side_passage)
