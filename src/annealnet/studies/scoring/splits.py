"""The folds of a study, with what its tests and its report need to know of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annealnet.data.dataset import Dataset
from annealnet.data.folds import FEWEST_ROWS, Fold, scoring_folds, validation_folds
from annealnet.data.relations import find_structure, relatives
from annealnet.data.structure import Structure
from annealnet.options import flag_of
from annealnet.studies.scoring.descriptions import describe_folds, describe_seeds, describe_test_set
from annealnet.studies.scoring.rolling import purged, with_distance
from annealnet.translation import Message

JACKKNIFE_PARTS, PARTS_IN_TIME = 30, 8  # in time, neighbours must share a part


@dataclass(frozen=True, eq=False)
class Splits:
    folds: list[Fold]  # all of the first repeat, then all of the second, and so on
    repeats: int
    ordered: bool
    units: int  # rows, or groups: how many things were drawn independently
    description: str
    seed: int
    is_users_own: bool = False
    test_structure: Structure | None = None  # of a single split that is tested: how its test rows relate

    @property
    def is_single(self) -> bool:
        """Whether there is one training set and one test set, however many seeds they are run with."""
        return len(self.folds) == self.repeats

    @cached_property
    def jackknife(self) -> list[np.ndarray]:
        """The positions among a single split's test rows that remain without each part of them."""
        structure, n_rows = self.test_structure or Structure(), len(self.folds[0].test)
        count = min(PARTS_IN_TIME if structure.ordered else JACKKNIFE_PARTS, structure.n_units(n_rows))
        parts = validation_folds(structure, n_rows, count, 1 / count, np.random.default_rng(self.seed))
        return list({part.test[0]: part.train for part in parts if len(part.test)}.values())

    def with_seeds(self, repeats: int) -> "Splits":
        """A single split, to be run from several seeds."""
        if repeats < 1:
            raise ValueError(Message("repeats must be at least 1; got {repeats}.", repeats=repeats))
        description = describe_seeds(self.description, repeats)
        return replace(self, folds=self.folds * repeats, repeats=repeats, description=description)

    @property
    def first_repeat(self) -> list[Fold]:
        return self.folds[: len(self.folds) // self.repeats]

    @property
    def seeds(self) -> list[int]:
        """The seed that every method starts from, on each fold."""
        return [(self.seed + number) % 2**32 for number in range(len(self.folds))]


def cross_validation(data: Dataset, folds: int, repeats: int, seed: int) -> Splits:
    """Repeated k-fold splits that follow the data's structure. One fold is one split."""
    structure, classes = data.structure, data.truth if data.classifies else None
    if folds < 1 or repeats < 1:
        raise ValueError(
            Message(
                "folds and repeats must be at least 1; got {folds} and {repeats}.",
                folds=folds,
                repeats=repeats,
            )
        )
    _check_rows(data)
    random = np.random.RandomState(seed)
    made = [
        fold for _ in range(repeats) for fold in scoring_folds(structure, len(data), folds, random, classes)
    ]
    if data.timeline:
        made = purged(made[: len(made) // repeats], data.timeline) * repeats
    return _checked_splits(data, made, repeats, seed)


def hold_out(data: Dataset, share: float, seed: int) -> Splits:
    """One split that holds out about `share` of the rows: whole groups, or the latest in time order."""
    if not 0 < share < 1:
        raise ValueError(
            Message("holdout is the share of the rows to test on, such as 0.3; got {share:g}.", share=share)
        )
    if share > 0.5 and data.timeline and data.timeline.setup.finds_seasons and data.timeline.setup.seasons:
        raise ValueError(
            Message("The season was found in the first half of the rows. To test on those, pass --season.")
        )
    _check_rows(data)
    classes, random = data.truth if data.classifies else None, np.random.default_rng(seed)
    (fold,) = validation_folds(data.structure, len(data), 1, share, random, classes)
    if len(fold.train) < 2 or not len(fold.test):
        raise ValueError(
            Message(
                "Holding out {share:g} of these {count:,} rows leaves too few on one side.",
                share=share,
                count=len(data),
            )
        )
    return replace(_checked_splits(data, [fold], 1, seed), test_structure=data.structure.take(fold.test))


def single_split(
    data: Dataset, test: Dataset | None, holdout: float | None, folds: int | None, seed: int
) -> tuple[Dataset, Splits] | None:
    """All the rows and their one split, if a test set or a share was asked for in place of folds."""
    ways = [
        name for name, own in {"test": test, "holdout": holdout, "folds": folds}.items() if own is not None
    ]
    if len(ways) > 1:
        raise ValueError(
            Message(
                "{first} and {second} are two ways to hold rows out. Choose one.",
                first=flag_of(ways[0]),
                second=flag_of(ways[1]),
            )
        )
    if test is not None:
        return own_test_rows(data, test, seed)
    return None if holdout is None else (data, hold_out(data, holdout, seed))


def own_test_rows(data: Dataset, test: Dataset, seed: int) -> tuple[Dataset, Splits]:
    """The training rows followed by the user's test rows, less those that training would give away."""
    copied, related = relatives(data, test)
    n_copied, n_related = int(copied.sum()), int((related & ~copied).sum())
    if not len(kept := np.flatnonzero(~(copied | related))):
        raise ValueError(_why_none_held_out(n_copied, n_related, data.structure.column))
    description = describe_test_set(len(kept), n_copied, n_related, data.structure.column)
    fold, held_out = Fold(np.arange(len(data)), len(data) + np.arange(len(kept))), test.take(kept)
    both, structure = data.followed_by(held_out), _test_structure(data, held_out)
    description = with_distance(description, both, [fold])
    return both, Splits([fold], 1, False, len(both), description, seed, True, structure)


def _test_structure(data: Dataset, test: Dataset) -> Structure:
    """Test rows are taken to relate to each other as the training rows do."""
    if data.structure.ordered:
        return Structure(times=np.arange(len(test)))
    if data.structure.units is None:
        return Structure()
    labels = test.column(data.structure.column) if data.structure.column else None
    return find_structure(test, groups=None if labels is None else labels.astype(str).fillna("").to_numpy())


def _check_rows(data: Dataset) -> None:
    if len(data) < FEWEST_ROWS:
        raise ValueError(
            Message(
                "Holding rows out takes at least {fewest} rows, and there are {count}.",
                fewest=FEWEST_ROWS,
                count=len(data),
            )
        )
    if data.structure.n_units(len(data)) < 2:
        raise ValueError(Message("Every row is in the same group, so no group can be held out."))
    if data.classifies and data.class_counts.max() < 2:
        raise ValueError(Message("Every row has a class of its own. Choose another target, or regression."))


def _checked_splits(data: Dataset, folds: list[Fold], repeats: int, seed: int) -> Splits:
    if not folds:
        raise ValueError(Message("Nearly all rows are of one moment, so no later ones can be held out."))
    if data.classifies:
        _check_classes(data, folds)
    description = describe_folds(data, len(folds) // repeats, repeats, len(folds[-1].test))
    description = with_distance(description, data, folds)
    return Splits(
        folds, repeats, data.structure.ordered, data.structure.n_units(len(data)), description, seed
    )


def _why_none_held_out(copied: int, related: int, column: str | None) -> str:
    copies = Message(
        "{count:,} row also among the training rows",
        "{count:,} rows also among the training rows",
        count=copied,
    )
    kin = Message(
        "{count:,} row of a {column} in the training rows",
        "{count:,} rows of a {column} in the training rows",
        count=related,
        column=column,
    )
    shared = Message("{copies} and {relatives}", copies=copies, relatives=kin)
    return Message(
        "The test set has {rows}, so nothing would be held out. {remedy}",
        rows=shared if copied and related else kin if related else copies,
        remedy=Message("If that is meant, pass --shuffle.")
        if related
        else Message("Give new rows, or none."),
    )


def _check_classes(data: Dataset, folds: list[Fold]) -> None:
    for fold in folds:
        if np.ptp(data.truth[fold.train]) == 0:
            only = str(data.classes[data.truth[fold.train[0]]])
            if len(data.classes) == 1:
                raise ValueError(
                    Message(
                        "The target has the single class {label!r}. Classification needs two or more.",
                        label=only,
                    )
                )
            raise ValueError(
                Message(
                    "Holding rows out leaves the single class {label!r} to train on. "
                    "Add rows of the other classes; "
                    "if the table is sorted or grouped by class, do not split it by order or by group.",
                    label=only,
                )
            )
