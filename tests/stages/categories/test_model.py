import io
import json
import random
import re
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from scipy.sparse import random_array

from pdq_assets.stages.categories.learning import (
    examples,
    hyperparameters,
    predicting,
    text_model,
    training,
)
from pdq_assets.stages.categories.learning.artefact import load, save
from pdq_assets.stages.categories.learning.calibration import Calibration, discount_bursts
from pdq_assets.stages.categories.learning.svm import fit_svms
from pdq_resources.errors import PdqError
from tests.stages.categories.made_up import GOODS, purchases, table

LATER = purchases(60, start=1000)


def train_model(labelled):
    return save(training.train(labelled, unverified=table([])))


def predict(model, payments, target_precision):
    return predicting.predict_with(load(model), payments, target_precision)


@pytest.fixture(scope="module")
def model():
    return train_model(table(purchases(200)))


def guesses(model, rows, target=0.95):
    return predict(model, table(rows).drop_columns("category"), target).to_pylist()


def accuracy(model, rows):
    pairs = zip(guesses(model, rows), rows, strict=True)
    return np.mean([guess["category"] == row["category"] for guess, row in pairs])


def test_familiar_payments_are_right_and_need_no_review(model):
    assert accuracy(model, LATER) == 1
    assert not any(guess["needs_review"] for guess in guesses(model, LATER))


def test_a_prediction_names_its_words_and_facts(model):
    [guess] = guesses(model, [LATER[0] | {"description": "Diesel for vans"}])
    assert '"diesel"' in guess["because"]
    assert "verified to this payee" in guess["because"]


def test_misspelt_and_inflected_words_are_recognised(model):
    typed = {"DIESELL": "Fuel", "sandwich": "Food", "арендные складские": "Rent", "Cóffee": "Food"}
    rows = [LATER[0] | {"description": text, "category": name} for text, name in typed.items()]
    assert accuracy(model, rows) == 1


@pytest.mark.parametrize("row", [{"payee": "Zyx", "description": "qwv jkq"}, {}])
def test_a_payment_unlike_any_other_gets_no_category(model, row):
    [guess] = guesses(model, [{"payment": "new", **row}])
    assert (guess["category"], guess["confidence"], guess["needs_review"]) == (None, None, True)


def test_a_new_payee_is_not_trusted_on_words_of_its_name_alone():
    names = {"Fuel": "Ashgate Limited", "Rent": "Brookwell plc", "Food": "Clayford & Sons"}
    rows = [r | {"payee": names[r["category"]], "description": None} for r in purchases(200)]
    new = rows[0] | {"payee": "Limited Ashgates"}
    known, stranger = guesses(train_model(table(rows)), [rows[0], new])
    assert not known["needs_review"]
    assert (stranger["category"], stranger["needs_review"]) == ("Fuel", True)
    assert stranger["confidence"] <= 0.5


def test_no_payments_give_no_predictions(model):
    assert guesses(model, []) == []


def test_a_prediction_does_not_depend_on_the_other_payments(model, monkeypatch):
    together = guesses(model, LATER[:12])
    monkeypatch.setattr(predicting, "ROUND_ROWS", 1)
    assert guesses(model, LATER[:12]) == together


def test_the_same_labels_in_any_order_give_the_same_model(model):
    assert train_model(table(purchases(200)[::-1])) == model


def test_a_model_is_json_and_plain_arrays(model):
    unpacked = pa.input_stream(pa.py_buffer(model), compression="zstd").read()
    with zipfile.ZipFile(io.BytesIO(unpacked)) as archive:
        arrays = [name for name in archive.namelist() if name != "model.json"]
        assert all(
            np.load(archive.open(name), allow_pickle=False).dtype != object for name in arrays
        )
        assert json.loads(archive.read("model.json"))["model"]["categories"] == sorted(GOODS)


def test_the_svms_agree_with_liblinear():
    from sklearn.svm import LinearSVC

    chance = np.random.default_rng(0)
    vectors = random_array((600, 200), density=0.03, dtype=np.float32, format="csr", rng=chance)
    labels = (vectors @ chance.normal(size=(200, 4))).argmax(axis=1)
    importance = chance.uniform(1, 3, 600)
    weights, intercepts = fit_svms(vectors, labels, importance, categories=4, epochs=40)
    peer = LinearSVC(C=0.5).fit(vectors, labels, importance)
    assert np.abs(vectors @ weights + intercepts - peer.decision_function(vectors)).mean() < 0.1


def test_a_model_of_another_format_is_refused():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.json", '{"version": 999}')
    with pytest.raises(PdqError, match="format 999"):
        guesses(pa.compress(buffer.getvalue(), "zstd"), LATER)


@pytest.mark.parametrize("labels", [1, 2, 3, 10])
def test_a_few_labels_are_learned_but_not_trusted(labels):
    known = purchases(labels)
    few = train_model(table(known))
    assert accuracy(few, known) == 1
    assert all(guess["needs_review"] for guess in guesses(few, LATER))


def test_one_category_is_trusted_only_for_payments_like_its_own():
    one = train_model(table(purchases(60, goods={"Fuel": ("diesel",)})))
    unlike = LATER[0] | {"payee": "Zyx", "description": "flowers"}
    found = guesses(one, [LATER[0] | {"description": "diesel invoice 1"}, unlike])
    assert [(g["category"], g["needs_review"]) for g in found] == [("Fuel", False), (None, True)]


def test_a_category_with_one_example_is_found():
    rare = {"payee": "Notary Jones", "description": "apostille stamp", "category": "Legal"}
    rows = purchases(150)
    rows[70] |= rare
    assert accuracy(train_model(table(rows)), [LATER[0] | rare]) == 1


@pytest.mark.parametrize("field", ["payee", "account", "payout_text"])
def test_any_one_text_field_is_enough(field):
    def moved(rows):
        return [
            row | {"payee": None, "description": None, field: row["description"]} for row in rows
        ]

    assert accuracy(train_model(table(moved(purchases(90)))), moved(LATER)) == 1


def test_amounts_alone_are_enough():
    def bare(rows):
        sizes = {"Fuel": 50, "Rent": 9000, "Food": -3}
        return [
            r | {"payee": None, "description": "", "amount": sizes[r["category"]]} for r in rows
        ]

    assert accuracy(train_model(table(bare(purchases(90)))), bare(LATER)) == 1


def test_scripts_without_spaces_are_learned():
    known = {"Fuel": ("购买柴油费用", "ค่าน้ำมันดีเซล"), "Rent": ("办公室租金费用", "ค่าเช่าสำนักงาน")}
    new = {"Fuel": ("三月柴油", "ซื้อน้ำมันดีเซลรถ"), "Rent": ("仓库租金", "จ่ายค่าเช่าโกดัง")}
    assert accuracy(train_model(table(purchases(80, goods=known))), purchases(20, 500, new)) == 1


def test_confidence_is_about_as_high_as_accuracy_when_labels_are_noisy():
    chance = random.Random(1)
    rows = [
        row | {"category": chance.choice(["Fuel", "Rent", "Food"])}
        if chance.random() < 0.4
        else row
        for row in purchases(1500)
    ]
    noisy = train_model(table(rows[:900]))
    assert re.search(r"split_gain=\d", load(noisy).reranker.booster), "the trees have splits"
    found = guesses(noisy, rows[900:])
    assert np.mean([g["confidence"] for g in found]) == pytest.approx(
        accuracy(noisy, rows[900:]), abs=0.06
    )
    assert np.mean([g["needs_review"] for g in found]) > 0.95
    assert np.mean([g["needs_review"] for g in guesses(noisy, rows[900:], target=0.5)]) < 0.1


def test_old_and_rare_categories_outlive_the_limits_on_training(monkeypatch):
    monkeypatch.setattr(hyperparameters, "MANY_LABELS", 100)
    monkeypatch.setattr(examples, "FOR_TEXT", (60, 20))
    monkeypatch.setattr(training, "MAX_BACKTESTED", 50)
    monkeypatch.setattr(text_model, "MAX_CATEGORIES", 3)
    rare = {"payee": "Notary Jones", "description": "apostille stamp", "category": "Legal"}
    rows = purchases(400)
    rows[:3] = [row | rare for row in rows[:3]]
    assert accuracy(train_model(table(rows)), [*LATER, LATER[0] | rare]) == 1


def test_long_texts_count_for_more_against_the_limits_on_training(monkeypatch):
    monkeypatch.setattr(hyperparameters, "MANY_LABELS", 400)
    monkeypatch.setattr(examples, "FOR_TEXT", (200, 100))
    monkeypatch.setattr(training, "MAX_BACKTESTED", 140)
    terms = " as set out in the terms" * 40
    rows = [row | {"description": row["description"] + terms} for row in purchases(200)]
    assert len(examples.Examples.of(table(rows)).with_text) < 80
    assert accuracy(train_model(table(rows)), rows[:30]) == 1


def test_a_higher_target_raises_the_cut_off():
    chance = np.random.default_rng(0)
    chances = chance.uniform(0.3, 1, 20_000)
    right = chance.random(len(chances)) < chances
    calibration = Calibration.fit(chances, right, np.ones(len(right)))
    for target in (0.8, 0.95):
        passed = calibration.confidence(chances) >= calibration.cut_off(target)
        assert target <= right[passed].mean() < target + 0.02
    assert calibration.cut_off(1) > 1


def test_a_burst_of_one_mistake_counts_less_than_a_mistake_that_recurs():
    period = np.array([0] * 30 + [0, 1, 2] * 10)
    predicted = np.array([1] * 30 + [2] * 30)
    weights = discount_bursts(period, np.zeros(60, int), predicted, np.full(60, 0.9))
    assert weights[:30].sum() == pytest.approx(3)
    assert weights[30:].sum() == 30
