"""What a map shows of the truth, in words."""

from explorer.core.wording import percent
from explorer.learning.maps.kinds import MAP_KINDS
from explorer.study.atlas import Plane

STALE = "The map was made before objects were excluded, included or added, or pairs were set."


def map_caption(plane: Plane) -> str:
    """How much of the truth the map shows."""
    projection = plane.projection
    parts = []
    if plane.preserved is not None and plane.neighbour_count:
        nearest = f"each object’s {plane.neighbour_count} nearest neighbours"
        within = f" within a sample of {plane.neighbour_pool:,}" if plane.neighbour_pool else ""
        parts.append(
            f"The map keeps {'about ' * bool(within)}{percent(plane.preserved)} of "
            f"{nearest}{within}."
        )
    n, sample = len(projection.coordinates), projection.sample
    if projection.stress is not None:
        stress = projection.stress
        parts.append(f"Stress about {stress:.2f}." if sample else f"Stress {stress:.3f}.")
    if sample and projection.shares is None:
        parts.append(
            f"Fitted on a sample of {sample:,} objects, with the others placed on it."
            if sample < n
            else "Fitted on dissimilarities estimated from landmarks."
        )
    if projection.negative_share is not None and projection.negative_share >= 0.005:
        about = "about " if projection.shares_estimated else ""
        where = f" in a sample of {sample:,}" if sample else ""
        parts.append(
            f"Axis shares are of the positive eigenvalues{where}; "
            f"negative ones make up {about}{percent(projection.negative_share)} of all."
        )
    elif sample and projection.shares is not None:
        parts.append("Axis shares are estimates.")
    return " ".join(parts)


def axis_title(plane: Plane, side: int) -> str:
    axis, shares = plane.axes[side], plane.projection.shares
    title = f"{MAP_KINDS[plane.projection.kind].axis} {axis + 1}"
    return title if shares is None else f"{title} ({percent(shares[axis], 1)})"
