from sklearn.ensemble import ExtraTreesClassifier

from onefold.toolkit.classifier import Classifier


class ExtraTrees(Classifier):
    """Extremely randomised trees, trained on the labels."""

    def estimator(self) -> ExtraTreesClassifier:
        return ExtraTreesClassifier(n_estimators=50, random_state=self.seed)
