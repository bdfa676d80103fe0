"""The order of a tracker's waves."""

import re
from collections.abc import Hashable, Sequence

import pandas as pd

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:letters]: at for at, name in enumerate(_MONTHS, 1) for letters in (3, None)} | {"sept": 9}


def in_order(seen: Sequence[int], waves: pd.CategoricalDtype) -> tuple[list[int], str]:
    """Order the codes of waves, which are `seen` in the order of their first rows, and say what decided."""
    names = waves.categories[list(seen)].tolist()
    if waves.ordered or not any(isinstance(name, str) for name in names):
        return sorted(seen), "their codes"
    if times := _times(names):
        return [code for _, code in sorted(zip(times, seen, strict=True))], "the numbers or dates in their names"
    return list(seen), "their first rows"


def _times(names: list[Hashable]) -> list[tuple[int, ...]] | None:
    """Read names that are alike but for one number, such as W2, or for a date, such as 2024-03-01 or Q1 2024."""
    texts = [
        re.sub(r"[a-z]+", lambda word: str(_MONTH_NUMBERS.get(word[0], word[0])), str(name).lower()) for name in names
    ]
    if len({re.sub(r"[0-9]{1,9}", "0", text) for text in texts}) > 1:
        return None
    numbers = pd.DataFrame([list(map(int, re.findall(r"[0-9]{1,9}", text))) for text in texts])
    is_year = ((numbers >= 1800) & (numbers <= 2200)).all().tolist()
    # Without a year, months may run from November to February.
    has_months = texts != [str(name).lower() for name in names]
    if is_year[:1] == [True] or ((numbers.nunique() > 1).sum() == 1 and not any(is_year) and not has_months):
        return list(numbers.itertuples(index=False))
    if is_year[-1:] != [True] or len(is_year) > 3:
        return None
    # The day may come before the month or after it, so both readings must be tried.
    readings = (
        [[1, 0]] if len(is_year) == 2 else [order for order in ([2, 1, 0], [2, 0, 1]) if numbers[order[1]].max() <= 12]
    )
    times = [list(numbers[order].itertuples(index=False)) for order in readings]
    orders = {tuple(sorted(range(len(names)), key=reading.__getitem__)) for reading in times}
    return times[0] if len(orders) == 1 else None
