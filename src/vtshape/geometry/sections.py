"""The area function: a profile resampled to a chosen number of tube sections."""

import math
from dataclasses import dataclass
from typing import Generic

import torch
from torch import Tensor

from vtshape.geometry import grid
from vtshape.geometry.parts import Array, to_frames_first, to_frames_last, to_interleaved
from vtshape.geometry.profile import Profile, compute_side_passage_mask
from vtshape.geometry.row_indexing import compute_flat_indices, gather_rows, interpolate_rows, scatter_rows

PORT_AXIAL_POSITION_CM = -7.7  # the tip of the lowered uvula, where the nasal cavity joins the airway
# A local minimum below this area is assigned to its section without averaging.
MAX_CONSTRICTION_AREA_CM2 = 0.5
_LOG_AREA_OFFSET_CM2 = 0.01  # keeps the logarithm of a closure finite
# Areas that differ by less than this factor are one minimum. The side passage of /l/ is such a plateau.
_PLATEAU_AREA_RATIO = 1.001
_MAX_ASPECT_RATIO = 20.0  # of the ellipse from which the perimeter is computed


@dataclass(frozen=True)
class AreaFunction(Generic[Array]):
    """N tube sections in each of T frames, from the glottis to the lips.

    Attributes:
        areas: Cross-sectional area in cm², 0 at a closure, shape (T, N).
        lengths: Length in cm, shape (T, N).
        widths: Midsagittal width in cm, normal to the airway, shape (T, N).
        centres: The centre line at the middle of each section in cm, shape (T, N, 2).
        normals: Unit vectors across the airway, from the tongue side to the palate side, shape (T, N, 2).
        articulators: 1 for tongue, 2 for lower incisor, 3 for lower lip, 4 for other, shape (T, N).
        port_position: Distance from the glottis to the nasal port in cm, shape (T,).
        incisor_position: Distance from the glottis to the upper incisor in cm, shape (T,).
        perimeters: Perimeter of the cross-section in cm, 0 at a closure, shape (T, N).
    """

    areas: Array
    lengths: Array
    widths: Array
    centres: Array
    normals: Array
    articulators: Array
    port_position: Array
    incisor_position: Array
    perimeters: Array


@dataclass(frozen=True)
class _Partition:
    """A division of the tract into equal sections, or into equal pharyngeal and equal oral sections."""

    tract_length: Tensor  # cm, (T,)
    section_count: Tensor | int  # per frame if a tensor, (T,)
    port_position: Tensor  # cm, (T,)
    pharynx_section_count: int | None

    def convert_to_distances(self, section_positions: Tensor) -> Tensor:
        """Convert fractional section indices (N, 1) to distances from the glottis in cm, (N, T)."""
        split = self.pharynx_section_count
        if split is None:
            return self.tract_length * (section_positions / self.section_count).clamp(max=1)
        oral_fractions = ((section_positions - split) / (self.section_count - split)).clamp(min=0)
        pharynx_distances = self.port_position * (section_positions / split).clamp(max=1)
        return pharynx_distances + (self.tract_length - self.port_position) * oral_fractions

    @torch.no_grad()
    def convert_to_section_positions(self, distances: Tensor) -> Tensor:
        """Convert distances from the glottis in cm, (K, T), to fractional section indices, (K, T)."""
        split = self.pharynx_section_count
        if split is None:
            return distances * (self.section_count / self.tract_length)
        oral_fractions = (distances - self.port_position).clamp_(min=0) / (
            self.tract_length - self.port_position + 1e-9
        )
        pharynx_fractions = (distances / (self.port_position + 1e-9)).clamp_(max=1)
        return pharynx_fractions * split + oral_fractions * (self.section_count - split)


def area_function(
    profile: Profile, sections: int, *, length: float | None = None, pharynx_sections: int | None = None
) -> AreaFunction[Tensor]:
    """Resample a profile to tube sections. By default, the sections of a frame have equal lengths.

    Args:
        profile: The result of `profile.measure`.
        sections: The number of sections, N.
        length: A fixed section length in cm. Each frame uses the number of sections that best matches its
            tract length, and its remaining sections have length 0.
        pharynx_sections: The number of sections between the glottis and the nasal port. The other
            sections divide the rest of the tract.

    Returns:
        The area function. Its centres and normals are on the reference anatomy.
    """
    cell_lengths = to_frames_last(profile.lengths)
    cell_edges = _compute_prefix_sums(cell_lengths)
    tract_length = cell_edges[-1]
    port_position = profile.compute_distance_from_glottis(PORT_AXIAL_POSITION_CM)
    edge_indices = torch.arange(sections + 1).to(tract_length)[:, None]
    if length is None:
        partition = _Partition(tract_length, sections, port_position, pharynx_sections)
    else:
        section_counts = (tract_length.detach() / length).round().clamp(1, sections)
        partition = _Partition(tract_length, section_counts, port_position, None)
    edges = partition.convert_to_distances(edge_indices)
    edge_intervals = edges.diff(dim=0)
    lengths = edge_intervals if length is None else length * (edge_indices[1:] <= section_counts).to(edges)

    edge_cells = _find_edge_cells(cell_edges, partition, sections)
    flat_edge_cells = compute_flat_indices(edge_cells)
    edge_offsets = edges - gather_rows(cell_edges, flat_edge_cells)
    edge_positions = edge_cells + edge_offsets / (gather_rows(cell_lengths, flat_edge_cells) + 1e-9)
    # Fractional line indices of the section midpoints. Line k is at the middle of cell k.
    midpoints = (edge_positions[1:] + edge_positions[:-1] - 1) / 2
    clamped_midpoints = midpoints.clamp(0, len(cell_lengths) - 1.001)
    interpolation = compute_flat_indices(clamped_midpoints), clamped_midpoints.frac()
    gaps, radial_positions, slopes = (
        interpolate_rows(to_frames_last(values), *interpolation)
        for values in (profile.gaps, profile.radial_positions, profile.slopes)
    )

    # The geometric mean lies between the arithmetic mean, which preserves the volume of a section, and the
    # harmonic mean, which preserves its acoustic mass.
    area_offset = _LOG_AREA_OFFSET_CM2 * profile.scale.area_factor
    log_areas = (to_frames_last(profile.areas) + area_offset).log2()
    edge_log_areas = gather_rows(log_areas, flat_edge_cells)
    integrals = gather_rows(_compute_prefix_sums(log_areas * cell_lengths), flat_edge_cells)
    integrals = torch.addcmul(integrals, edge_log_areas, edge_offsets)
    # The small weight gives a section of length 0 the area of its cell.
    mean_log_areas = integrals.diff(dim=0).add_(edge_log_areas[1:], alpha=1e-9) / (edge_intervals + 1e-9)
    areas, widths, articulators = _preserve_constrictions(
        profile,
        partition.convert_to_section_positions(cell_edges[:-1].add(cell_lengths, alpha=0.5)),
        (mean_log_areas.exp2() - area_offset).clamp(min=0),
        gaps.clamp(min=0),
        gather_rows(to_frames_last(profile.articulators), compute_flat_indices(clamped_midpoints + 0.5)),
    )

    axial_positions = profile.axial_positions[0].add(midpoints, alpha=grid.LINE_SPACING_CM)
    centres, normals = grid.compute_centre_line(axial_positions, radial_positions, slopes)
    return AreaFunction(
        areas=to_frames_first(areas),
        lengths=to_frames_first(lengths),
        widths=to_frames_first(widths),
        centres=to_interleaved(to_frames_first(centres)),
        normals=to_interleaved(to_frames_first(normals)),
        articulators=to_frames_first(articulators),
        port_position=port_position,
        incisor_position=profile.compute_distance_from_glottis(0.0),
        perimeters=to_frames_first(
            _compute_perimeters(profile, areas, widths, axial_positions, articulators)
        ),
    )


def _compute_prefix_sums(values: Tensor) -> Tensor:
    """Return the sums of the first 0 to K rows of `values` (K, T), shape (K + 1, T)."""
    return torch.nn.functional.pad(values.cumsum(dim=0), (0, 0, 1, 0))


@torch.no_grad()
def _find_edge_cells(cell_edges: Tensor, partition: _Partition, section_count: int) -> Tensor:
    """Return the index of the cell that contains each section edge, as a float, shape (N + 1, T).

    That index is the number of interior cell edges before the section edge, which a cumulative histogram
    gives faster than `searchsorted`. The cells of length 0 at both ends of the tract are never selected.
    """
    interior_edges = cell_edges[1:-1]
    bins = partition.convert_to_section_positions(interior_edges).sub_(1e-5).ceil_().clamp_(0, section_count)
    is_before_lip_end = (partition.tract_length * (1 - 1e-5) - interior_edges).sign_().clamp_(min=0)
    histogram = cell_edges.new_zeros(section_count + 1, cell_edges.shape[1])
    return scatter_rows(histogram, compute_flat_indices(bins), is_before_lip_end, "sum").cumsum(dim=0)


def _preserve_constrictions(
    profile: Profile, cell_positions: Tensor, areas: Tensor, widths: Tensor, articulators: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Assign each narrow local minimum of the profile to the section that contains it.

    Args:
        profile: The profile that was resampled.
        cell_positions: The fractional section index of each cell's midpoint, shape (K, T).
        areas: Mean section areas in cm², shape (N, T).
        widths: Section widths in cm, shape (N, T).
        articulators: Section articulator codes, shape (N, T).

    Returns:
        The updated areas, widths and articulators.
    """
    section_count, frame_count = areas.shape
    cell_areas = to_frames_last(profile.areas)
    max_area = MAX_CONSTRICTION_AREA_CM2 * profile.scale.area_factor
    with torch.no_grad():
        # Cells outside the tract get an area above the threshold.
        tract_areas = cell_areas.add(1 - to_frames_last(profile.lengths).sign(), alpha=10)
        thresholds = (
            torch.minimum(tract_areas[:-2], tract_areas[2:])
            .mul_(_PLATEAU_AREA_RATIO)
            .clamp_(max=2 * max_area)
        )
        cells = (tract_areas[1:-1] <= thresholds).view(-1).nonzero()[:, 0] + frame_count
        section_indices = gather_rows(cell_positions, cells).long().clamp_(max=section_count - 1)
        flat_sections = section_indices * frame_count + cells % frame_count
    min_areas = gather_rows(cell_areas, cells)
    min_widths = gather_rows(to_frames_last(profile.gaps), cells).clamp(min=0)
    # Above the threshold a minimum is phased out, so that areas are continuous as a constriction opens.
    penalties = 4 * (min_areas - max_area).clamp(min=0)
    areas = scatter_rows(areas, flat_sections, min_areas + penalties, "amin")
    widths = scatter_rows(
        widths, flat_sections, min_widths + penalties / profile.scale.area_factor**0.5, "amin"
    )
    is_selected = gather_rows(areas, flat_sections) == min_areas
    selected_articulators = gather_rows(to_frames_last(profile.articulators), cells[is_selected])
    articulators.view(-1)[flat_sections[is_selected]] = selected_articulators
    return areas, widths, articulators


def _compute_perimeters(
    profile: Profile, areas: Tensor, widths: Tensor, axial_positions: Tensor, articulators: Tensor
) -> Tensor:
    """Return the section perimeters in cm. All tensors have shape (N, T).

    The airway is an ellipse with the section's area and midsagittal width (Ramanujan's approximation). The
    side passage of /l/ is two equal circular channels.
    """
    lateral_areas = torch.zeros_like(areas)
    if profile.side_passage is not None:
        side_passage = profile.side_passage * profile.scale.area_factor
        mask = compute_side_passage_mask(axial_positions, articulators)
        lateral_areas = torch.minimum(mask * side_passage, areas)
    central_areas = areas - lateral_areas
    aspect_ratios = central_areas / (widths * widths).mul_(math.pi / 4).add_(1e-9)
    aspect_ratios = aspect_ratios.clamp(1 / _MAX_ASPECT_RATIO, _MAX_ASPECT_RATIO)
    # (a + b) / sqrt(a b), for the semi-axes a and b.
    axis_sums = (aspect_ratios + 1) * aspect_ratios.rsqrt()
    shape_factors = 3 * axis_sums - (axis_sums * axis_sums).mul_(3).add_(4).sqrt_()
    perimeters = shape_factors * _compute_square_root(central_areas)
    return perimeters.add_(_compute_square_root(lateral_areas), alpha=math.sqrt(8)).mul_(math.sqrt(math.pi))


def _compute_square_root(values: Tensor) -> Tensor:
    """Return the square root, with a finite gradient at 0."""
    return values * (values + 1e-12).rsqrt_()
