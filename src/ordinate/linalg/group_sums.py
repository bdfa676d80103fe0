"""The compiled loop behind a triangle's sums within permuted groups. Import this only for long work."""

from ordinate.linalg.arrays import Codes, Matrix
from ordinate.linalg.kernels import compiled


@compiled
def add_within(strip: Matrix, first: int, groups: Codes, members: Codes, starts: Codes, sums: Matrix) -> None:
    """For each grouping, add each cell of a strip whose row and column are in the same group to the sums of both.

    The strip begins at the row `first`. `members` lists each grouping's rows group by group, from its own `starts`.
    """
    for i in range(len(strip)):
        row = strip[i]
        for draw in range(len(groups)):
            group, own, total = groups[draw, first + i], sums[draw], 0.0
            for column in members[draw, starts[draw, group] : starts[draw, group + 1]]:
                if column >= len(row):
                    break
                total += row[column]
                own[column] += row[column]
            own[first + i] += total
