"""A model's settings in words."""

from explorer.charts.words.clusters import cluster_summary
from explorer.core.wording import counted
from explorer.study.trained import TrainedModel

GEOMETRIES = {"auto": "Automatic", "given": "As given", "squared": "Squared", "rbf": "Local (RBF)"}
GEOMETRY_EXPLANATION = (
    "The geometry is what a prototype blends: the dissimilarities as they are, their squares "
    "(right for ordinary distances, and for a kernel matrix), or a form in which only near objects "
    "count (kernel GLVQ). Automatic picks the one that classifies held-back objects best."
)
COSTS = {"glvq": "GLVQ", "soft": "Soft LVQ"}
TRAININGS = {"batch": "Standard", "paper": "The paper’s"}


def model_summary(trained: TrainedModel) -> str:
    if trained.clusters:
        return cluster_summary(trained.clusters)
    model, settings = trained.model, trained.settings
    parts = [counted(len(model.prototypes), "prototype")]
    if settings.get("median"):
        parts.append("each a real case")
    elif deciding := settings.get("n_exemplars"):
        parts.append(f"each of at most {counted(deciding, 'deciding case')}")
    on_features = settings.get("metric") == "euclidean"
    parts.append(
        "on the features" if on_features else f"geometry “{GEOMETRIES[model.geometry.kind]}”"
    )
    parts += ["soft LVQ"] * (settings.get("cost") == "soft")
    parts += ["the paper’s training"] * (settings.get("training") == "paper")
    if size := settings.get("patch_size"):
        parts.append(f"by patches of {size:,}")
    return ", ".join(parts + ["edited by hand"] * trained.by_hand) + "."
