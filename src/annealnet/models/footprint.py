"""Where a model's training rows lie, so that a proposed row can be called near to them or far away.

People share model files, so what is stored holds no row: only the means of groups of five or more.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy  # its subpackages load on first use, which keeps them out of `predict`

from annealnet.models.encoding.columns import CategoryColumn
from annealnet.models.encoding.encoder import Encoder
from annealnet.translation import Message

SMALLEST_GROUP = 5
_MAX_GROUPS = 200
_GROUPED_ROWS = 2000
_MAX_NUMBERS = 50_000  # in the stored centres, however wide the table
_REFERENCE_ROWS = 500


@dataclass
class Footprint:
    """Distances are root mean squares over the inputs: numbers in standard deviations, other categories 1."""

    scales: np.ndarray
    centres: np.ndarray  # real rows, or the means of groups of them
    percentiles: np.ndarray  # of the distance from a real row to the nearest centre, itself left out

    def __post_init__(self) -> None:
        if self.centres.shape[1:] != self.scales.shape or self.percentiles.shape != (101,):
            raise ValueError("the summary of its training rows has the wrong shape")

    @classmethod
    def of_rows(cls, encoder: Encoder, values: np.ndarray) -> "Footprint":
        """The exact footprint, for when the table is at hand."""
        scales, points = _scaled(encoder, values)
        if len(points) < 2:
            raise ValueError(Message("Distances from real data need two or more rows."))
        count = int(np.clip(200_000_000 // points.size, 50, _REFERENCE_ROWS))
        nearest = [
            np.partition(scipy.spatial.distance.cdist([point], points)[0], 1)[1]
            for point in _sample(points, count)
        ]
        return cls(scales, points, np.percentile(nearest, range(101)))

    @classmethod
    def of_groups(cls, encoder: Encoder, values: np.ndarray) -> "Footprint":
        """A footprint that is safe to store."""
        from scipy.cluster.vq import kmeans, vq

        scales, points = _scaled(encoder, _sample(values, _GROUPED_ROWS))
        count = max(1, min(len(points) // (SMALLEST_GROUP + 2), _MAX_GROUPS, _MAX_NUMBERS // len(scales)))
        centres = kmeans(points, _sample(points, count), thresh=1e-3)[0] if count > 1 else points[:1]
        sizes = np.bincount(vq(points, centres)[0], minlength=len(centres))
        # Rows of a group that is too small join other groups, which can only grow by it.
        groups = vq(points, centres[(sizes >= SMALLEST_GROUP) | (sizes == sizes.max())])[0]
        groups = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(groups)
        centres = np.array([points[groups == group].mean(axis=0) for group in range(len(sizes))])
        distances = scipy.spatial.distance.cdist(points, centres)
        # Without a row, its group's mean would be n / (n − 1) times as far from it.
        distances[np.arange(len(points)), groups] *= (sizes / np.maximum(sizes - 1, 1))[groups]
        return cls(scales, centres.round(3), np.percentile(distances.min(axis=1), range(101)).round(3))

    def distances(self, encoder: Encoder, values: np.ndarray) -> np.ndarray:
        """To the nearest centre, from each row that the model's encoder has read."""
        return scipy.spatial.distance.cdist(_coordinates(encoder, values) / self.scales, self.centres).min(
            axis=1
        )

    def thinned(self, count: int) -> "Footprint":
        """With at most `count` of the centres, for measuring many rows quickly."""
        return replace(self, centres=_sample(self.centres, count))

    def share_nearer(self, distance: float) -> float:
        """The share of real rows that lie nearer to the others than this."""
        return min(int(np.searchsorted(self.percentiles, distance)), 100) / 100


def _sample(rows: np.ndarray, count: int) -> np.ndarray:
    return (
        rows if len(rows) <= count else rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    )


def _coordinates(encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """One for each number, and one for each common category."""
    blocks = [
        value[:, None] == np.arange(column.n_one_hot)
        if isinstance(column, CategoryColumn)
        else np.where(np.isnan(value), column.fill, value)
        for column, value in zip(encoder.columns, values.T, strict=True)
    ]
    return np.column_stack(blocks).astype(float)


def _scaled(encoder: Encoder, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points, columns = _coordinates(encoder, values), encoder.columns
    widths = [column.n_one_hot if isinstance(column, CategoryColumn) else 1 for column in columns]
    is_category = np.repeat([isinstance(column, CategoryColumn) for column in columns], widths)
    deviations = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1)
    scales = np.where(is_category, np.sqrt(2), deviations) * np.sqrt(len(columns))
    return scales, points / scales
