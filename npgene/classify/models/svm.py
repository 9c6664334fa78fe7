"""The support vector machine."""

from sklearn.svm import SVC

from npgene.arrays import Bools, Floats
from npgene.classify.models.base import Model


class SVM(Model):
    """A support vector machine with a radial kernel. It has a margin and no probabilities."""

    def _learn(self, X: Floats, other: Bools) -> None:
        self.model_ = SVC(random_state=self.random_state).fit(X, other)

    def _score(self, X: Floats) -> Floats:
        return self.model_.decision_function(X)
