"""LightGBM learns from the orders whose file gives a category, and fills in the others."""

import duckdb
import lightgbm
import pyarrow as pa
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import TargetEncoder

from benchmarks.whole_job.stack import WAREHOUSE

BATCH_ROWS = 100_000
ORDERS = """
SELECT payment, category, coalesce(description, '') AS description,
    lower(coalesce(payee, '')) AS payee, abs(amount)::DOUBLE AS amount
FROM ruled WHERE role = 'orders'
"""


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


def categorise() -> None:
    with duckdb.connect(WAREHOUSE) as database:
        labelled = database.sql(f"{ORDERS} AND category IS NOT NULL ORDER BY payment").df()
        labelled["category"], names = labelled.category.factorize()
        train, held_out = train_test_split(labelled, test_size=0.1, shuffle=False)
        fewest_rows = max(2, min(len(train) // 500, 20))  # LightGBM's 20 starves a small set
        features = _features(fewest_rows)
        model = lightgbm.LGBMClassifier(
            n_estimators=500,
            reg_lambda=1,
            min_child_samples=fewest_rows,
            random_state=0,
            verbose=-1,
        )
        model.fit(
            features.fit_transform(train, train.category),
            train.category,
            eval_X=features.transform(held_out),
            eval_y=held_out.category,
            callbacks=[lightgbm.early_stopping(10, verbose=False)],
        )
        database.execute(
            "CREATE TABLE predictions (payment VARCHAR, category VARCHAR, confidence DOUBLE)"
        )
        blanks = database.cursor().sql(f"{ORDERS} AND category IS NULL AND rule_category IS NULL")
        for batch in blanks.to_arrow_reader(BATCH_ROWS):
            chances = model.predict_proba(features.transform(batch.to_pandas()))
            columns = [batch["payment"], names[model.classes_[chances.argmax(1)]], chances.max(1)]
            database.from_arrow(pa.table(columns, names=["p", "c", "n"])).insert_into("predictions")


if __name__ == "__main__":
    categorise()
