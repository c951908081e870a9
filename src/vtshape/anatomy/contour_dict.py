"""The dictionary type of `Speech.contours`."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vtshape.anatomy.anatomy_map import AnatomyMap


class ContourDict(dict[str, NDArray[np.float32]]):
    """A dictionary of contours that also holds the other inputs of the area function.

    `from_contours` reads the attributes, so `from_contours(speech.contours)` has the areas of `speech`.
    `copy()` and the `|` operator keep the attributes. `dict()` and comprehensions discard them.

    Args:
        contours: Part name -> coordinates in cm, shape (T, 50, 2).
        times: Frame times in seconds, shape (T,).
        side_passage: Lateral passage area in cm², shape (T,).
        anatomy: The map from `contours` to the reference anatomy.
        area_law: Width-to-area coefficients, shape (R, 3).
    """

    def __init__(
        self,
        contours: Mapping[str, NDArray[np.float32]],
        *,
        times: NDArray[np.float64],
        side_passage: NDArray[np.float32],
        anatomy: AnatomyMap,
        area_law: NDArray[np.float64],
    ) -> None:
        super().__init__(contours)
        self.times = times
        self.side_passage = side_passage
        self.anatomy = anatomy
        self.area_law = area_law
        self._original_contours = dict(contours)

    def is_modified(self) -> bool:
        """Compare the contours with those passed to the constructor.

        Returns:
            True if a part was added, removed or changed.
        """
        return self.keys() != self._original_contours.keys() or not all(
            self[part] is original or np.array_equal(self[part], original)
            for part, original in self._original_contours.items()
        )

    def copy(self) -> Self:
        """Copy the dictionary without copying its arrays.

        Returns:
            A dictionary with the same items and attributes.
        """
        return copy(self)

    def __or__(self, other: Any) -> Self:  # type: ignore[override]
        merged = self.copy()
        merged.update(other)
        return merged
