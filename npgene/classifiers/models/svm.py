"""The support vector machine."""

from sklearn.svm import SVC

from npgene.arrays import Bools, Floats
from npgene.classifiers.models.base import BaseModel


class SVM(BaseModel):
    """A support vector machine with a radial kernel. It has a margin and no probabilities."""

    def _learn(self, X: Floats, other: Bools) -> None:
        # The usual 1 / features is so narrow on a few genes that the margin levels off at ±1,
        # just where an NP threshold falls.
        gamma = 1 / (X.shape[1] + 9)
        self.model_ = SVC(gamma=gamma, random_state=self.random_state).fit(X, other)

    def _score(self, X: Floats) -> Floats:
        return self.model_.decision_function(X)
