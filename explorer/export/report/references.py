"""The works that the methods come from. It imports nothing heavy, for the About box."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    cited: str
    """As it stands in a sentence."""
    text: str


REFERENCES = {
    "relational": Reference(
        "Hammer, Mokbel, Schleif and Zhu",
        "Hammer B, Mokbel B, Schleif F-M, Zhu X. Prototype-based classification of dissimilarity "
        "data.",
    ),
    "glvq": Reference(
        "Sato and Yamada 1996",
        "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural "
        "Information Processing Systems 8: 423–429.",
    ),
    "soft": Reference(
        "Seo and Obermayer 2003",
        "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15(7): "
        "1589–1604.",
    ),
    "gas": Reference(
        "Hammer and Hasenfuss 2010",
        "Hammer B, Hasenfuss A (2010). Topographic mapping of large dissimilarity data sets. "
        "Neural Computation 22(9): 2229–2284.",
    ),
    "median": Reference(
        "Cottrell et al. 2006",
        "Cottrell M, Hammer B, Hasenfuss A, Villmann T (2006). Batch and median neural gas. Neural "
        "Networks 19: 762–771.",
    ),
    "svc": Reference(
        "Ben-Hur et al. 2001",
        "Ben-Hur A, Horn D, Siegelmann HT, Vapnik V (2001). Support vector clustering. Journal of "
        "Machine Learning Research 2: 125–137.",
    ),
    "criterion": Reference(
        "Singh and Pannu",
        "Singh M, Pannu HS. Support vector clustering with RBF Gaussian kernel parameter "
        "optimization.",
    ),
    "nystrom": Reference(
        "Williams and Seeger 2001",
        "Williams C, Seeger M (2001). Using the Nyström method to speed up kernel machines. "
        "Advances in Neural Information Processing Systems 13: 682–688.",
    ),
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
    "holm": Reference(
        "Holm 1979",
        "Holm S (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics 6: 65–70.",
    ),
}


def cite(*keys: str) -> str:
    return f"({'; '.join(REFERENCES[key].cited for key in keys)})"


def cited_in(text: str) -> list[str]:
    """The full references of all that a text cites, in alphabetical order."""
    return sorted((r.text for r in REFERENCES.values() if r.cited in text), key=str.casefold)
