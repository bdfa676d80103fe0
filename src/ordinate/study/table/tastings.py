"""Files with one line for each taster and product, and a tick box for each word."""

import numpy as np

from ordinate.data.grids import ticks_among
from ordinate.doubts import Choice, ask
from ordinate.messages import quoted
from ordinate.reading.answers import categories_of
from ordinate.study.table.columns import Columns

_MOST_PRODUCTS = 50


def tick_boxes(columns: Columns, names: list[str]) -> list[str]:
    """Those of the columns that are ticks in a grid's sense, unless the user has called them categories."""
    tallies = {name: columns.tallies[name] for name in names if name not in columns.codes}
    few = {name: tally for name, tally in tallies.items() if tally.whole and tally.variety[0] <= 2}
    return [
        name
        for name, tally in few.items()
        if len(ticks_among(categories_of(name, tally, "keep").values(), tally.entry)) <= 1
    ]


def ask_if_tasting(columns: Columns) -> None:
    """Ask if most columns are ticks, and two others meet once in each row, as tasters and products do."""
    ticks, rows = tick_boxes(columns, columns.analysed), columns.scan.rows
    if len(ticks) < 3 or 2 * len(ticks) <= len(columns.analysed) or columns.plan.cluster or columns.asked:
        return
    sizes = {name: columns.tallies[name].variety[0] for name in columns.analysed if name not in ticks}
    for taster in (name for name in sizes if 8 <= sizes[name] <= rows / 3):
        products = (name for name in sizes if 3 <= sizes[name] <= min(_MOST_PRODUCTS, sizes[taster]) and name != taster)
        for product in (name for name in products if rows <= sizes[name] * sizes[taster] <= 3 * rows):
            if _meet_once(columns, taster, product):
                words = columns.briefly(list(dict.fromkeys(map(columns.source, ticks))))
                raise ask(
                    "tasting",
                    f"Each {quoted(taster)} has one row for each {quoted(product)}, with {len(ticks):,} tick boxes.",
                    [taster, product],
                    Choice(
                        f"Map {quoted(product)} by its ticks", {"rows": product, "columns": words, "cluster": taster}
                    ),
                    Choice("Map the rows themselves", {"cluster": taster}),
                )


def _meet_once(columns: Columns, taster: str, product: str) -> bool:
    """Tasters have about equally many rows. Two columns of counts may also never repeat a pair, but are lopsided."""
    chunk = next(columns.scan.chunks())
    tasters, products = (chunk.column(position).texts() for position in columns.scan.positions([taster, product]))
    sizes = tasters.unique_counts().to_numpy()
    return len(set(zip(tasters, products, strict=True))) == len(chunk) and bool(sizes.max() <= 2 * np.median(sizes))
