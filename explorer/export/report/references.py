"""The works that the methods come from. It imports nothing heavy, for the About box."""

from explorer.learning.methods import METHODS
from explorer.learning.methods.method import NYSTROM, RELATIONAL, Reference, citation

REFERENCES = {
    "relational": RELATIONAL,
    "nystrom": NYSTROM,
    "pcoa": Reference(
        "Gower 1966",
        "Gower JC (1966). Some distance properties of latent root and vector methods used in "
        "multivariate analysis. Biometrika 53: 325–338.",
    ),
    "nonmetric": Reference(
        "Kruskal 1964",
        "Kruskal JB (1964). Nonmetric multidimensional scaling: a numerical method. Psychometrika "
        "29: 115–129.",
    ),
    "tsne": Reference(
        "van der Maaten and Hinton 2008",
        "van der Maaten L, Hinton G (2008). Visualizing data using t-SNE. Journal of Machine "
        "Learning Research 9: 2579–2605.",
    ),
    "interval": Reference(
        "Nadeau and Bengio 2003",
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning 52: "
        "239–281.",
    ),
    "permanova": Reference(
        "Anderson 2001",
        "Anderson MJ (2001). A new method for non-parametric multivariate analysis of variance. "
        "Austral Ecology 26: 32–46.",
    ),
    "design": Reference(
        "McArdle and Anderson 2001",
        "McArdle BH, Anderson MJ (2001). Fitting multivariate models to community data: a comment "
        "on distance-based redundancy analysis. Ecology 82: 290–297.",
    ),
    "residuals": Reference(
        "Freedman and Lane 1983",
        "Freedman D, Lane D (1983). A nonstochastic interpretation of reported significance "
        "levels. Journal of Business and Economic Statistics 1(4): 292–298.",
    ),
    "permdisp": Reference(
        "Anderson 2006",
        "Anderson MJ (2006). Distance-based tests for homogeneity of multivariate dispersions. "
        "Biometrics 62: 245–253.",
    ),
    "mash": Reference(
        "Ondov et al. 2016",
        "Ondov BD, Treangen TJ, Melsted P, Mallonee AB, Bergman NH, Koren S, Phillippy AM (2016). "
        "Mash: fast genome and metagenome distance estimation using MinHash. Genome Biology 17: "
        "132.",
    ),
    "holm": Reference(
        "Holm 1979",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6: 65–70.",
    ),
}
_OF_METHODS = [work for method in METHODS.values() for work in method.references]
ALL_WORKS = tuple(dict.fromkeys([*_OF_METHODS, *REFERENCES.values()]))


def cite(*keys: str) -> str:
    """Return the citation of the works with these keys."""
    return citation(*(REFERENCES[key] for key in keys))


def cited_in(text: str) -> list[str]:
    """Return the full references of all that a text cites, in alphabetical order."""
    return sorted((work.text for work in ALL_WORKS if work.cited in text), key=str.casefold)
