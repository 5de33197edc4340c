"""LightGBM learns from the orders whose file gives a category, and fills in the others."""

import lightgbm
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import TargetEncoder

from benchmarks.whole_job.stack.categorising import Predict, categorise


def _features(fewest_rows: int) -> ColumnTransformer:
    def words() -> TfidfVectorizer:
        return TfidfVectorizer(
            token_pattern=r"[^\W\d]{2,}", min_df=min(fewest_rows, 5), max_features=2_000
        )

    history = TargetEncoder(cv=KFold(5, shuffle=True, random_state=0))
    return ColumnTransformer(
        [
            ("description", words(), "description"),
            ("payee_words", words(), "payee"),
            ("payee_history", history, ["payee"]),
            ("amount", "passthrough", ["amount"]),
        ],
        sparse_threshold=1,
    )


def train(labelled: pd.DataFrame) -> Predict:
    labelled["category"], names = labelled.category.factorize()
    known, held_out = train_test_split(labelled, test_size=0.1, shuffle=False)
    fewest_rows = max(2, min(len(known) // 500, 20))  # LightGBM's 20 starves a small set
    features = _features(fewest_rows)
    model = lightgbm.LGBMClassifier(
        n_estimators=500, reg_lambda=1, min_child_samples=fewest_rows, random_state=0, verbose=-1
    )
    model.fit(
        features.fit_transform(known, known.category),
        known.category,
        eval_X=features.transform(held_out),
        eval_y=held_out.category,
        callbacks=[lightgbm.early_stopping(10, verbose=False)],
    )

    def predict(orders: pd.DataFrame) -> tuple:
        chances = model.predict_proba(features.transform(orders))
        return names[model.classes_[chances.argmax(1)]], chances.max(1)

    return predict


if __name__ == "__main__":
    categorise(train)
