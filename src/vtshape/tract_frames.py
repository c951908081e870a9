"""`TractFrames`: every quantity of a block of frames, from one shared cross-section profile."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vtshape.acoustics import transfer
from vtshape.acoustics.formants import formants
from vtshape.anatomy.anatomy_map import AnatomyMap
from vtshape.anatomy.articulator_parameters import compute_articulator_parameters
from vtshape.geometry import profile, tract_variables, velum
from vtshape.geometry.parts import PlanarContours
from vtshape.geometry.sections import AreaFunction, area_function
from vtshape.geometry.side_branches import (
    SideBranch,
    compute_side_branches,
    list_paranasal_sinuses,
)
from vtshape.geometry.velum import NasalPort
from vtshape.quantity_options import (
    DEFAULT_SIDE_BRANCHES,
)
from vtshape.validation import DEFAULT_SECTION_COUNT


@dataclass(frozen=True, eq=False)
class TractFrames:
    """T frames of one vocal tract. The cross-section profile is computed once, on first use.

    Attributes:
        contours: Part name -> contour in the speaker's coordinates in cm, shape (2, T, 50).
        side_passage: Area of the lateral passage of /l/ in cm², shape (T,).
        anatomy: The mapping between the speaker's coordinates and the reference anatomy.
        area_law: Rows of (axial position in cm, alpha, beta) that convert width to area.
    """

    contours: PlanarContours
    side_passage: Tensor
    anatomy: AnatomyMap
    area_law: NDArray[np.float64]
    _cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def reference_contours(self) -> PlanarContours:
        """The ten standard contours on the reference anatomy in cm, each of shape (2, T, 50)."""
        if "reference_contours" not in self._cache:
            self._cache["reference_contours"] = self.anatomy.to_reference(self.contours)
        return self._cache["reference_contours"]

    @property
    def profile(self) -> profile.Profile:
        """The cross-section profile: signed gap, area and length at every 2 mm of the tract."""
        if "profile" not in self._cache:
            self._cache["profile"] = profile.measure(
                self.reference_contours,
                self.side_passage,
                scale=self.anatomy.tract_scale,
                area_law=self.area_law,
            )
        return self._cache["profile"]

    def exchange_contours(self, contours: PlanarContours) -> "TractFrames":
        """Release or restore the contours, which take twice the memory of the cached profile.

        Args:
            contours: An empty dictionary to release the contours, or the original values to restore them.

        Returns:
            Frames with these contours and the same cached profile.
        """
        frames = replace(self, contours=contours)
        frames._cache.update(
            {key: value for key, value in self._cache.items() if key != "reference_contours"}
        )
        return frames

    def compute_area_function(
        self,
        sections: int = DEFAULT_SECTION_COUNT,
        *,
        length: float | None = None,
        pharynx_sections: int | None = None,
    ) -> AreaFunction[Tensor]:
        """Divide the profile into sections, without validating the options.

        Args:
            sections: Section count N. With `length`, the maximum section count.
            length: Fixed section length in cm, or None for N equal sections.
            pharynx_sections: Section count below the nasal port, or None for N equal sections.

        Returns:
            The area function, with centres and normals in the speaker's coordinates.
        """
        result = area_function(self.profile, sections, length=length, pharynx_sections=pharynx_sections)
        if sections == DEFAULT_SECTION_COUNT and length is None and pharynx_sections is None:
            self._cache["default_sections"] = result.areas, result.lengths
        return replace(
            result,
            centres=self.anatomy.from_reference_points(result.centres),
            normals=self.anatomy.from_reference_normals(result.normals, result.centres),
        )

    def compute_tract_length(self) -> Tensor:
        """Measure the centre line from the glottis to the lips.

        Returns:
            Lengths in cm, shape (T,).
        """
        return self.profile.lengths.sum(dim=1)

    def compute_nasal_port(self) -> NasalPort[Tensor]:
        """Measure the opening between the pharynx and the nasal cavity.

        Returns:
            `width` in cm and `area` in cm², each of shape (T,).
        """
        return velum.compute_nasal_port(self.reference_contours, self.anatomy.tract_scale)

    def compute_tract_variables(self) -> dict[str, Tensor]:
        """Measure the lips, the constrictions, the velum and the tract length.

        Returns:
            Tract variable name -> values in cm, shape (T,).
        """
        return tract_variables.compute_tract_variables(self.reference_contours, self.profile)

    def compute_articulator_parameters(self) -> dict[str, Tensor]:
        """Measure the parameters that an edit can set.

        Returns:
            Articulator parameter name -> values in cm, shape (T,).
        """
        return compute_articulator_parameters(self.contours, self.anatomy)

    def compute_side_branches(self) -> dict[str, SideBranch[Tensor]]:
        """Compute the cavities that branch from the main airway.

        Returns:
            The "nasal", "piriform" and "sublingual" branches, with areas in cm² of shape (T, M).
        """
        return compute_side_branches(self.reference_contours, self.profile)

    def compute_resonances(self) -> tuple[Tensor, Tensor]:
        """Compute the resonances of the main airway.

        Returns:
            F1 to F4 and their bandwidths in Hz, each of shape (T, 4).
        """
        return formants(*self._get_default_sections())

    def compute_transfer_function(
        self, frequencies: Tensor, side_branches: Sequence[str] = DEFAULT_SIDE_BRANCHES
    ) -> Tensor:
        """Compute the flow at the lips and nostrils for a unit flow at the glottis.

        Args:
            frequencies: Frequencies in Hz, shape (F,).
            side_branches: The names of the branches to include.

        Returns:
            Complex flow ratios, shape (T, F).
        """
        branches = self.compute_side_branches() if side_branches else {}
        return transfer.compute_transfer_function(
            *self._get_default_sections(),
            frequencies,
            side_branches={name: branches[name] for name in side_branches},
            sinuses=list_paranasal_sinuses(self.anatomy.tract_scale),
        )

    def compute_outlines(self) -> NDArray[np.object_]:
        """Compute the airway of each frame. The result is not differentiable.

        Returns:
            Shapely geometries in cm, shape (T,).
        """
        import shapely

        from vtshape.geometry.outline import compute_outlines

        outlines = shapely.transform(
            compute_outlines(self.reference_contours),
            lambda points: self.anatomy.from_reference_points(torch.tensor(points)).numpy(),
        )
        return shapely.make_valid(outlines, method="structure", keep_collapsed=False)

    def _get_default_sections(self) -> tuple[Tensor, Tensor]:
        """Return the areas and the lengths of the default area function."""
        if "default_sections" not in self._cache:
            result = area_function(self.profile, DEFAULT_SECTION_COUNT)
            self._cache["default_sections"] = result.areas, result.lengths
        return self._cache["default_sections"]
