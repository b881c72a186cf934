"""Models, their training and their scikit-learn wrappers; maps; scores."""
