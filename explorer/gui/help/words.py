"""The program's words, for someone who meets them for the first time."""

WORDS = {
    "Dissimilarity": "A number for how different two objects are: 0 for identical ones. It is all "
    "that the program needs to know about your objects.",
    "Prototype": "A weighted blend of objects that stands for many. Each object goes to the "
    "prototype that is least dissimilar to it, and gets that prototype’s class.",
    "Exemplars": "The K real objects nearest to a prototype. They show what it is like, and "
    "changing K never changes the classifier.",
    "Deciding cases": "If you ask for them, the few real objects that each prototype is made of. "
    "The classifier then rests on nothing else.",
    "Margin": "How clearly an object belongs to its prototype rather than to the best rival from "
    "another class: 0% is a tie.",
    "Training fit": "The share of the training objects that get their own class. It flatters. "
    "For the accuracy on new objects, use the Evaluation tab or a check set.",
    "Cross-validation": "Training on most of the objects and testing on the rest, in turn, until "
    "each has been tested once. Each turn is a fold.",
    "Check set": "A fifth of the objects, hidden from training and editing. Unlike "
    "cross-validation, it can score a model that you have edited by hand.",
    "Replicates": "Repeated measurements of one specimen or subject. They must be tested "
    "together, or a model that has seen one merely recognises the others.",
    "Exact copies": "Objects with identical values, or identical rows in a matrix. Like "
    "replicates, they are always tested together, so a score is for cases not seen before.",
    "Map": "A flat picture of the dissimilarities, and always a distorted one. Its caption says "
    "how much it keeps. No decision depends on it.",
    "Sigma": "In clustering, how far each object’s influence reaches. A small sigma gives many "
    "tight clusters, and a large one gives few.",
    "Outlier": "An object outside every cluster’s contour. It still joins the cluster of its "
    "neighbours.",
    "Landmarks": "With very many objects, the few hundred that all others are compared with. The "
    "remaining dissimilarities are estimated from those.",
    "Study": "Your data, models, edits, results and their history, saved as one file.",
}
