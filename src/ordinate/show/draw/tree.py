"""The top of Ward's tree."""

import numpy as np
from matplotlib.axes import Axes

from ordinate.ordination.segmentation import Segmentation
from ordinate.show.draw.canvas import PLAIN, add_caption, axes_for, axes_for_file, image_of, style_axes
from ordinate.show.draw.styles import INK, MUTED, PALETTE
from ordinate.show.segment_sections import segment_title
from ordinate.show.shortening import shortened


def _size(found: Segmentation) -> tuple[float, float]:
    """Each segment needs a line for its name."""
    return 7.0, max(5.5, 1.5 + 0.15 * len(found.centres))


def draw_tree(found: Segmentation, ax: Axes | None = None) -> Axes:
    ax, count, leaves = axes_for(ax, *_size(found)), len(found.centres), len(found.leaves)
    style_axes(ax, "Tree of the segments", "Inertia gained by the split", "", ["bottom"])
    costs, members = found.merge_costs[: leaves - 1][::-1], [[leaf] for leaf in range(leaves)]
    clusters = list(members)
    for step, (keeper, joiner) in enumerate(found.branches):
        parts = sorted((members[keeper], members[joiner]), key=lambda part: found.leaves[part, 1].mean())
        members[keeper], members[joiner] = parts[0] + parts[1], []
        clusters = list(members) if step < leaves - count else clusters
    places, heights, colours = np.argsort(max(members, key=len)).astype(float), np.zeros(leaves), dict[int, str]()
    ticks, texts = [], []
    for cluster in filter(None, clusters):
        segment = int(np.bincount(found.leaves[cluster, 1].astype(int), found.leaves[cluster, 0]).argmax())
        colours |= dict.fromkeys(cluster, PALETTE[segment % len(PALETTE)])
        ticks.append(places[cluster].mean())
        texts.append(shortened(segment_title(found.labels[segment])))
    for step, ((keeper, joiner), cost) in enumerate(zip(found.branches, costs, strict=True)):
        corners = [heights[keeper], cost, cost, heights[joiner]], places[[keeper, keeper, joiner, joiner]]
        ax.plot(*corners, color=colours[keeper] if step < leaves - count else MUTED, linewidth=1.4)
        places[keeper], heights[keeper] = places[[keeper, joiner]].mean(), cost
    ax.axvline(np.append(found.merge_costs, 0)[count - 2 : count].mean(), color=MUTED, linewidth=0.8, linestyle=":")
    ax.set_yticks(ticks, texts, **PLAIN)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.set(xlim=(0, None), ylim=(leaves - 0.3, -0.7))
    cut = f"The last {leaves} clusters of Ward's tree, cut at the dotted line."
    add_caption(ax, [cut, "A branch is named after the segment that has most of it."])
    return ax


def tree_image(found: Segmentation, suffix: str) -> bytes:
    return image_of(draw_tree(found, axes_for_file(*_size(found))).figure.canvas.figure, suffix)
