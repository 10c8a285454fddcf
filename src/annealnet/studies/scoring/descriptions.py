"""What a paper calls each way of holding rows out. Each follows the words "Scores come from"."""

import numpy as np

from annealnet.data.dataset import Dataset
from annealnet.translation import Message


def describe_folds(data: Dataset, folds: int, repeats: int, n_test: int) -> str:
    if data.structure.ordered and folds == 1:
        return Message(
            "the last {rows:,} rows in time order, predicted from the rows before them", rows=n_test
        )
    if data.structure.ordered:
        blocks = Message(
            "{folds} blocks of {rows:,} rows in time order, each predicted from earlier rows",
            folds=folds,
            rows=n_test,
        )
        return (
            Message("{splits}, with {count} seeds each", splits=blocks, count=repeats)
            if repeats > 1
            else blocks
        )
    text = _one_split(data, n_test) if folds == 1 else _cross_validation(data, folds)
    if repeats > 1:
        text = Message("{splits}, repeated {count} times", splits=text, count=repeats)
    if data.structure.copies is None:
        return text
    return Message(
        "{splits}, with {count:,} repeated row kept beside its original",
        "{splits}, with {count:,} repeated rows kept beside their originals",
        splits=text,
        count=len(data) - len(np.unique(data.structure.copies)),
    )


def describe_seeds(split: str, seeds: int) -> str:
    return (
        Message("{splits}, with {count} seeds for each method", splits=split, count=seeds)
        if seeds > 1
        else split
    )


def describe_test_set(n_rows: int, n_copied: int, n_related: int, group: str | None) -> str:
    text = Message(
        "a separate test set of {count:,} row", "a separate test set of {count:,} rows", count=n_rows
    )
    if n_copied:
        text = Message(
            "{splits}, without its {count:,} row also among the training rows",
            "{splits}, without its {count:,} rows also among the training rows",
            splits=text,
            count=n_copied,
        )
    if n_related:
        text = Message(
            "{splits}, without its {count:,} row of a {group} in the training rows",
            "{splits}, without its {count:,} rows of a {group} in the training rows",
            splits=text,
            count=n_related,
            group=group,
        )
    return text


def _one_split(data: Dataset, n_test: int) -> str:
    if data.structure.groups is not None:
        return Message("one grouped split that holds out {rows:,} rows", rows=n_test)
    if data.classifies:
        return Message("one stratified split that holds out {rows:,} rows", rows=n_test)
    return Message("one split that holds out {rows:,} rows", rows=n_test)


def _cross_validation(data: Dataset, folds: int) -> str:
    if data.structure.groups is not None:
        return Message("grouped {folds}-fold cross-validation", folds=folds)
    if data.classifies:
        return Message("stratified {folds}-fold cross-validation", folds=folds)
    return Message("{folds}-fold cross-validation", folds=folds)
