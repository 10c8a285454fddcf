"""A few lines that let a user check how a table was understood."""

from annealnet.tables.columns import Reading
from annealnet.tables.table import Table
from annealnet.wording import counted, listed, listed_with_reasons

_HEADINGS = {"number": "Numbers", "category": "Categories", "date": "Dates", "time": "Times"}
_SPLITS = {"shuffled": "shuffled", "grouped": "by group", "ordered": "in time order"}


def summarize(table: Table) -> str:
    entries = {"Task": table.task, "Target": _targets(table)}
    for kind, heading in _HEADINGS.items():
        entries[heading] = listed(
            [_input(reading) for reading in table.recipe.inputs if reading.kind == kind]
        )
    gaps = table.X.isna().sum()
    entries["Missing"] = listed([f"{count:,} in {name}" for name, count in gaps[gaps > 0].items()], 6)
    entries["Left out"] = _left_out(table)
    if set(table.left_out.values()) - {"dropped", "set aside", "from suggest", "constant", "empty"}:
        entries["Left out"] += ". Pass --keep to use one."
    entries["Split"] = f"{_SPLITS[table.structure.kind]}. {table.structure.reason}"
    if table.structure.was_found:
        entries["Split"] += " Pass --shuffle if the rows are unrelated."
    title = f"{table.source}: {counted(len(table.X), 'row')}, {counted(table.X.shape[1], 'input')}"
    lines = [f"  {heading:<11} {text}" for heading, text in entries.items() if text]
    return "\n".join([title, *lines, *(f"  {note}" for note in table.notes)])


def _left_out(table: Table) -> str:
    """The predictions that `suggest` wrote are only counted: there are three long names for each result."""
    reasons = {name: why for name, why in table.left_out.items() if why != "from suggest"}
    if count := len(table.left_out) - len(reasons):
        reasons[f"{count:,} predicted columns"] = "from suggest"
    return listed_with_reasons(reasons, 30)


def _targets(table: Table) -> str:
    y, names = table.y, listed(table.targets)
    if y.ndim > 1:
        return names
    if table.task == "regression":
        return f"{names}, from {y.min():g} to {y.max():g}"
    counts = y.value_counts()
    classes = listed([f"{label} ({count:,})" for label, count in counts.items()], 6)
    return f"{names}, with {len(counts):,} {'class' if len(counts) == 1 else 'classes'}: {classes}"


def _input(reading: Reading) -> str:
    details = {
        "number": "as a fraction" if reading.unit == "%" else reading.unit,
        "category": len(reading.labels),
        "date": f"as {listed(reading.parts)}",
        "time": "in hours",
    }[reading.kind]
    return f"{reading.name} ({details})" if details else reading.name
