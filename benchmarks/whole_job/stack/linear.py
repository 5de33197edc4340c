"""A linear SVM on TF-IDF learns from the orders whose file gives a category."""

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.whole_job.stack.categorising import Predict, categorise


def train(labelled: pd.DataFrame) -> Predict:
    words = [
        (column, TfidfVectorizer(token_pattern=r"[^\W\d]{2,}", sublinear_tf=True), column)
        for column in ("description", "payee")
    ]
    # LIBLINEAR's own solver and tolerance, which are several times as fast as scikit-learn's.
    svm = LinearSVC(dual=True, tol=0.1, random_state=0)
    model = make_pipeline(ColumnTransformer(words, sparse_threshold=1), svm)
    model.fit(labelled, labelled.category)

    def predict(orders: pd.DataFrame) -> tuple:
        margins = model.decision_function(orders)
        return model.classes_[margins.argmax(1)], margins.max(1)

    return predict


if __name__ == "__main__":
    categorise(train)
