"""The scikit-learn wrappers of the two learners, and the checks of their arguments."""

from explorer.learning.estimators.glvq import RelationalGLVQ
from explorer.learning.estimators.neural_gas import RelationalNeuralGas

__all__ = ["RelationalGLVQ", "RelationalNeuralGas"]
