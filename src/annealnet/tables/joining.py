"""Inputs and targets that were saved apart, set side by side."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from annealnet.tables.cells import Cells
from annealnet.tables.names import distinct_names, match_names
from annealnet.translation import Message
from annealnet.wording import listed


def join(inputs: Cells, targets: Cells) -> Cells:
    """One table, in which the columns of `targets` come last and are the default targets."""
    shared = match_names(targets.names, inputs.names) if inputs.has_header and targets.has_header else {}
    order = _pair_rows(inputs, targets, shared)
    columns = {name: column.take(order) for name, column in targets.columns.items()}
    added = [
        name
        for name in columns
        if name not in shared or not columns[name].equals(inputs.columns[shared[name]])
    ]
    if not added:
        raise ValueError(
            Message(
                "{targets} has no column that {inputs} lacks, so it holds no targets.",
                targets=targets.source,
                inputs=inputs.source,
            )
        )
    given = ["" if name.startswith("column ") and not targets.has_header else name for name in added]
    names = dict(zip(added, distinct_names([*inputs.names, *given])[len(inputs.names) :], strict=True))
    notes = [
        *inputs.notes,
        *(
            Message("{file}: {note}", file=targets.source, note=note)
            for note in targets.notes
            if note not in inputs.notes
        ),
    ]
    return replace(
        inputs,
        columns=inputs.columns | {names[name]: columns[name] for name in added},
        notes=[
            *notes,
            Message("Took {columns} from {file}.", columns=listed(list(names.values())), file=targets.source),
        ],
        default_targets=list(names.values()),
        declared_categories=inputs.declared_categories
        | {names[n] for n in targets.declared_categories if n in names},
        declared_labels=inputs.declared_labels
        | {names[n]: labels for n, labels in targets.declared_labels.items() if n in names},
        uncalculated=inputs.uncalculated | {names[name] for name in targets.uncalculated if name in names},
        target_sheets=[],
    )


def _pair_rows(inputs: Cells, targets: Cells, shared: dict[str, str]) -> pa.Array:
    """For each row of `inputs`, its row of `targets`: by a column of IDs in both, or else by position."""
    for theirs, ours in shared.items():
        keys, wanted = (
            column.cast(pa.string()) for column in (targets.columns[theirs], inputs.columns[ours])
        )
        order = pc.index_in(wanted, keys.combine_chunks())
        if len(keys.unique()) == len(keys) and 2 * order.null_count < len(order):
            return order
    ours_at, theirs_at = inputs.rows - inputs.rows[0], targets.rows - targets.rows[0]
    if ours_at[-1] == theirs_at[-1]:  # an empty row on one side is a missing value
        return pc.index_in(pa.array(ours_at), pa.array(theirs_at))
    if len(ours_at) == len(theirs_at):
        return pa.array(np.arange(len(ours_at)))
    raise ValueError(
        Message(
            "{inputs} has {ours:,} rows of data and {targets} has {theirs:,}, so they cannot be paired. "
            "Give both the same rows, or the same column of IDs.",
            inputs=inputs.source,
            ours=len(ours_at),
            targets=targets.source,
            theirs=len(theirs_at),
        )
    )
