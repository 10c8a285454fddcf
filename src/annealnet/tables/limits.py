"""The largest tables that are read. Each format checks these before it builds the table in memory."""

from annealnet.translation import Message

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000


def check_bytes(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            Message(
                "{source} holds over {size:g} GB, the limit. Use a sample of its rows.",
                source=source,
                size=MAX_BYTES / 1e9,
            )
        )


def check_shape(rows: int, columns: int, source: str) -> None:
    if columns > MAX_COLUMNS:
        size, limit = Message("{count:,} columns", count=columns), MAX_COLUMNS
    elif rows > MAX_ROWS:
        size, limit = Message("{count:,} rows", count=rows), MAX_ROWS
    elif rows * columns > MAX_CELLS:
        size, limit = Message("{count:,} cells", count=rows * columns), MAX_CELLS
    else:
        return
    raise ValueError(
        Message(
            "{source} spans {size}; the limit is {limit:,}. Use a part of it.",
            source=source,
            size=size,
            limit=limit,
        )
    )
