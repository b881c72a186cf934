"""A support vector machine on a given kernel: one machine for each pair of classes, and a vote.

It solves what libsvm solves, by the same steps (Fan, Chen and Lin 2005) and to the same tolerance.
Tuning trains thousands of tiny machines, for which scikit-learn's setting up costs far more than
the solving.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled
from explorer.core.matrix.blocks import Entries

_TOLERANCE_BITS = int(np.float32(1e-3).view(np.int32))
_ZERO, _TWO = np.float32(0), np.float32(2)
# A rank holds a value's bits above the place of its object.
_PLACE, _NONE = 2**31 - 1, -(2**63)
# It stands in where a kernel that is not positive definite has no curvature.
_LEAST_CURVATURE = np.float32(1e-12)
_MOST_STEPS_AN_OBJECT = 1000


@dataclass(frozen=True, eq=False)
class Contest:
    """The training objects by class, and the pairs of classes that get a machine."""

    classes: Indices
    members: Indices
    """Rows of the kernel, class after class."""
    starts: Indices
    pairs: Indices
    """(machines, 2), as places in `classes`."""
    rivals: Mask | None = None
    """(classes, objects to classify): the classes that compete for each, if not all do."""

    @classmethod
    def among(cls, objects: Indices, codes: Indices) -> "Contest":
        """Let all classes of some `objects` compete. `codes` are those objects' classes."""
        classes, sizes = np.unique(codes, return_counts=True)
        members, starts = objects[codes.argsort(kind="stable")], np.append(0, sizes.cumsum())
        return cls(classes, members, starts, _pairs(np.ones((len(classes),) * 2, bool)))

    def shortlisted(self, entries: Entries, count: int) -> "Contest":
        """Keep each object's `count` nearest classes, by its `entries`, (kernel rows, objects)."""
        nearest = np.minimum.reduceat(entries[self.members], self.starts[:-1])
        rivals = nearest <= np.partition(nearest, count - 1, axis=0)[count - 1]
        meetings = rivals.astype(np.float32) @ rivals.T.astype(np.float32)
        return Contest(self.classes, self.members, self.starts, _pairs(meetings), rivals)

    def trained(self, kernel: Floats, penalty: float) -> "Machines":
        """Train the machines on a square float32 kernel whose diagonal is 1."""
        weights, offsets = np.zeros((len(self.classes), len(kernel))), np.empty(len(self.pairs))
        most = np.sort(np.diff(self.starts))[-2:].sum()
        room = np.empty((most + 4, most), np.float32), np.empty((2, most), np.intp)
        _train(kernel, self.members, self.starts, self.pairs, penalty, *room, weights, offsets)
        return Machines(self, weights, offsets)


@dataclass(frozen=True, eq=False)
class Machines:
    """The trained machines of a contest."""

    contest: Contest
    weights: Floats
    """(classes, kernel rows): each object's signed weight in its machine against each class."""
    offsets: Floats

    def classify(self, across: Floats) -> Indices:
        """Classify by kernel values, (kernel rows, objects). A tie goes to the first class."""
        contest = self.contest
        votes = np.zeros((len(contest.classes), across.shape[1]), np.int32)
        rivals = np.ones(votes.shape, bool) if contest.rivals is None else contest.rivals
        design = contest.members, contest.starts, contest.pairs
        _vote(across, *design, self.weights, self.offsets, rivals, np.empty(votes.shape[1]), votes)
        return contest.classes[votes.argmax(axis=0)]


def _pairs(meetings: Floats | Mask) -> Indices:
    return np.ascontiguousarray(np.argwhere(np.triu(meetings, 1)))


@compiled(error_model="numpy")
def _train(
    kernel: Floats,
    members: Indices,
    starts: Indices,
    pairs: Indices,
    penalty: float,
    room: Floats,
    lists: Indices,
    weights: Floats,
    offsets: Floats,
) -> None:
    """Sequential minimal optimisation. `room` and `lists` are scratch space.

    A weight lies in [0, penalty] for the first class and in [-penalty, 0] for the second. Each
    step moves weight to the object that is most underrated, from the one where that gains most.
    The loops find a largest value by its bits, as whole numbers allow vector instructions.
    """
    errors, alphas, ceilings, floors = room[-1], room[-2], room[-3], room[-4]
    objects, is_gathered = lists[0], lists[1]
    best: Any
    widest: Any
    for machine in range(len(pairs)):
        a, b = pairs[machine, 0], pairs[machine, 1]
        first = starts[a + 1] - starts[a]
        n = first + starts[b + 1] - starts[b]
        for t in range(n):
            objects[t] = members[starts[a] + t if t < first else starts[b] + t - first]
            alphas[t], is_gathered[t], errors[t] = 0, 0, 1 if t < first else -1
            ceilings[t], floors[t] = penalty if t < first else 0, 0 if t < first else -penalty
        i, j, step, highest = first - 1, 0, _ZERO, _ZERO
        for _ in range(_MOST_STEPS_AN_OBJECT * n):
            _gather(kernel, objects, n, i, is_gathered, room)
            highest, best, widest = errors[i], 0, 0
            for t in range(n):
                gap = highest - errors[t]
                gap = gap if (alphas[t] > floors[t]) & (gap > 0) else _ZERO
                widest = max(widest, np.int64(np.float32(gap).view(np.int32)))
                gain = np.float32(gap * gap / max(_TWO - _TWO * room[i, t], _LEAST_CURVATURE))
                best = max(best, np.int64(gain.view(np.int32)) << 32 | t)
            if widest < _TOLERANCE_BITS:
                break
            j = best & _PLACE
            _gather(kernel, objects, n, j, is_gathered, room)
            above, below = ceilings[i] - alphas[i], alphas[j] - floors[j]
            step = (highest - errors[j]) / max(_TWO - _TWO * room[i, j], _LEAST_CURVATURE)
            step = min(step, above, below)
            alphas[i] = ceilings[i] if step == above else alphas[i] + step
            alphas[j] = floors[j] if step == below else alphas[j] - step
            for t in range(n):
                errors[t] -= step * (room[i, t] - room[j, t])
            best = _NONE
            for t in range(n):
                bits = np.int64(np.float32(errors[t]).view(np.int32))
                rank = (bits if bits >= 0 else bits ^ _PLACE) << 32 | t
                best = max(best, rank if alphas[t] < ceilings[t] else _NONE)
            i = best & _PLACE
        total, free, lowest = 0.0, 0, np.inf
        for t in range(n):
            weights[b if t < first else a, objects[t]] = alphas[t]
            if alphas[t] > floors[t]:
                lowest = min(lowest, errors[t])
                if alphas[t] < ceilings[t]:
                    total, free = total + errors[t], free + 1
        offsets[machine] = total / free if free else (highest + lowest) / 2


@compiled(inline="always")
def _gather(
    kernel: Floats, objects: Indices, n: int, at: int, is_gathered: Indices, room: Floats
) -> None:
    """Copy an object's row among the pair's objects, when it is first needed."""
    if not is_gathered[at]:
        is_gathered[at] = 1
        for t in range(n):
            room[at, t] = kernel[np.uintp(objects[at]), np.uintp(objects[t])]


@compiled()
def _vote(
    across: Floats,
    members: Indices,
    starts: Indices,
    pairs: Indices,
    weights: Floats,
    offsets: Floats,
    rivals: Mask,
    scores: Floats,
    votes: Indices,
) -> None:
    for machine in range(len(pairs)):
        a, b = pairs[machine, 0], pairs[machine, 1]
        for t in range(len(scores)):
            scores[t] = offsets[machine]
        for own, other in ((a, b), (b, a)):
            for at in range(starts[own], starts[own + 1]):
                row, weight = across[members[at]], weights[other, members[at]]
                if weight:
                    for t in range(len(scores)):
                        scores[t] += weight * row[t]
        for t in range(len(scores)):
            votes[a, t] += rivals[a, t] & rivals[b, t] & (scores[t] > 0)
        for t in range(len(scores)):
            votes[b, t] += rivals[a, t] & rivals[b, t] & (scores[t] <= 0)
