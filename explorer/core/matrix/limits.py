"""Every size at which a stage samples, approximates or refuses. The manual shows this table."""

from dataclasses import dataclass


@dataclass(eq=False)
class Limit:
    """The size up to which a stage works in full, and what it does beyond that."""

    stage: str
    most: int
    beyond: str
    unit: str = "objects"
    seconds: float | None = None
    """The nominal time for all pairs of a sample. Slow measures get a smaller sample."""
    fewest: int = 0
    """The sample is never smaller than this, however slow the measure."""


LIMITS: list[Limit] = []


def _limit(
    stage: str,
    most: int,
    beyond: str,
    unit: str = "objects",
    seconds: float | None = None,
    fewest: int = 0,
) -> Limit:
    LIMITS.append(Limit(stage, most, beyond, unit, seconds, fewest))
    return LIMITS[-1]


def table() -> str:
    """Return the limits as the manual's Markdown table."""
    lines = ["| stage | limit | beyond the limit |", "|---|---|---|"]
    for limit in LIMITS:
        slow = ", fewer if measuring is slow" if limit.seconds else ""
        lines.append(f"| {limit.stage} | {limit.most:,} {limit.unit}{slow} | {limit.beyond} |")
    return "\n".join(lines)


TABLE_ROWS = _limit("Reading a table or a list of pairs", 50_000_000, "More are refused.", "rows")
RECORDING = _limit(
    "Reading a recording", 60_000_000, "A longer one (20 minutes at 48 kHz) is refused.", "samples"
)
COPIED_MATRIX = _limit(
    "Holding a matrix", 6_000, "It is never copied, and stays in its file where that is possible."
)
PATIENT_MEASURING = _limit(
    "Measuring with a slow measure", 5_000, "Landmarks take over after a shorter expected wait."
)
EXACT_MEASURING = _limit(
    "Measuring all pairs", 20_000, "Landmarks are used, unless you ask for all pairs."
)
LANDMARKS = _limit("Landmarks of an estimator", 5_000, "More are refused.", "landmarks")
WHOLE_ROWS = _limit(
    "Finding exact copies", 5_000, "Some columns of the matrix stand for the whole row."
)
TRAINING_PAIRS = _limit(
    "Training on all pairs",
    20_000,
    "Unless the matrix is stored, landmarks are used. Settings that need all pairs are refused.",
)
AUTOMATIC_SETTINGS = _limit("Choosing settings automatically", 3_000, "A sample is used.")
GEOMETRY_SEARCH = _limit(
    "Choosing a learned geometry", 1_200, "A sample is used.", seconds=3.0, fewest=300
)
ALTERNATIVES = _limit(
    "Prepared copies for other measures",
    60_000_000,
    "Fewer measures are weighed, or none. Slow ones are left out too.",
    "values",
)
FULL_GEOMETRY = _limit(
    "Fitting a learned geometry", 5_000, "Landmarks are used.", seconds=10.0, fewest=300
)
DECIDING_CASES = _limit(
    "Choosing deciding cases", 4_500, "A sample judges the candidates.", seconds=2.0, fewest=500
)
EXACT_PROTOTYPE = _limit(
    "A prototype on landmark data", 32, "Its dissimilarities are approximated.", "cases"
)
AFFINITY = _limit(
    "Affinity propagation", 2_000, "Its exemplars are chosen in a sample.", seconds=4.0, fewest=300
)
FULL_MAP = _limit(
    "Maps and the tree", 5_000, "They come from a sample, or from landmarks.", seconds=5.0
)
TSNE = _limit("A sampled t-SNE map", 5_000, "Other objects are placed by their neighbours.")
MDS = _limit("A sampled MDS or NMDS map", 3_000, "Other objects are placed by their stress.")
STRESS = _limit("The stress of a sampled map", 700, "It is estimated.", seconds=0.5)
EXACT_EIGENVALUES = _limit("PCoA's eigenvalues", 800, "The shares of the axes are estimated.")
NEGATIVE_EIGENVALUES = _limit(
    "Negative eigenvalues of a large PCoA", 2_000, "Their share is estimated.", seconds=0.5
)
TREE_LEAVES = _limit("A sampled tree", 2_000, "Other objects stand beside their nearest leaf.")
SINGLE_DENDROGRAM = _limit(
    "A single-linkage dendrogram without clusters", 20_000, "It is that of a sample.", seconds=10.0
)
SPANNING_TREE = _limit(
    "The minimum spanning tree", 5_000, "It is that of a sample.", seconds=10.0, fewest=300
)
TRIANGLES = _limit("Checking the triangle inequality", 400, "Triangles are sampled.")
NEIGHBOUR_CHECK = _limit("Checking nearest neighbours", 10_000, "A sample is checked.")
USUAL_GAP = _limit(
    "The usual gap, for isolated objects", 300, "It is estimated from a sample.", seconds=0.3
)
WITNESSES = _limit("Finding suspect labels", 20_000, "Neighbours are sought in a sample.")
ERROR_GROUPS = _limit("Finding groups of errors", 5_000, "A sample of the objects at risk is used.")
CLUSTERING = _limit("Finding clusters", 20_000_000, "More are refused.")
SPHERE = _limit(
    "The clusters' boundaries",
    5_000,
    "A sample is clustered, and other objects join their nearest.",
    seconds=4.0,
    fewest=300,
)
SINGLE_LINKAGE = _limit("Clusters by single linkage", 100_000, "More are refused.")
OTHER_LINKAGES = _limit(
    "Clusters by average, complete or Ward's linkage", 20_000, "More are refused."
)
SIGMA_SEARCH = _limit("The search for sigma", 1_000, "A sample is used.")
FULL_CLUSTERS = _limit(
    "Scores and prototypes of clusters", 10_000, "They come from samples.", seconds=0.7
)
CLUSTER_SCORES = _limit(
    "The sample for cluster scores", 3_000, "The others are not scored.", seconds=4.0, fewest=300
)
CLUSTER_MEMBERS = _limit(
    "The sample for clusters' prototypes",
    1_000,
    "The others play no part.",
    seconds=4.0,
    fewest=300,
)
KNN = _limit("The k-NN baseline", 20_000, "It trains on a sample, and its name says so.")
SVM = _limit("The SVM baseline", 5_000, "It trains on a sample, and its name says so.")
SVM_TUNING = _limit("Tuning the SVM baseline", 2_000, "A sample is used.")
FOREST = _limit(
    "The random forest baseline", 10_000, "It trains on a sample, and its name says so."
)
HELD_OUT_SCORES = _limit(
    "Keeping held-out scores",
    20_000_000,
    "Other class weights take another cross-validation.",
    "scores (objects × classes × repeats)",
)
GROUP_TEST = _limit(
    "Testing groups", 20_000, "A sample is tested. It is smaller for a design with many terms."
)
MEASURED_GROUP_TEST = _limit(
    "Testing groups on landmark data",
    5_000,
    "A sample is tested, on its true dissimilarities.",
    seconds=10.0,
    fewest=300,
)
