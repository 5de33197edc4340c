import json
import shutil
from collections import Counter
from datetime import date

from pdq_assets.history.events import ModelTrained, PredictionsBatch
from pdq_assets.history.journal import latest, replay
from pdq_assets.model.view import open_view
from pdq_assets.orchestration.pipeline import take_in_files
from pdq_assets.orchestration.summaries import model_scores
from pdq_assets.project.folder import Project
from pdq_assets.stages.categories import orders, retraining, stage
from pdq_assets.stages.categories.evaluation import PURPOSE, drops, score
from pdq_assets.stages.categories.stage import categorise_payments
from pdq_assets.stages.checks.check import Examined
from pdq_assets.stages.checks.model_checks import category_quality
from tests.stages.categories.made_up import GOODS, LABELLED_HEADER, by_id, lines, purchases, send


def models(desk):
    return [entry.event for entry in replay(desk.project, ModelTrained, subject=PURPOSE)]


def finding(desk):
    with open_view(desk.project) as view:
        return category_quality.find(Examined(view))


def test_blank_categories_are_filled_in_explained_and_scored(desk):
    blank = purchases(12, start=120)
    send(desk, "a.csv", purchases(120), blank)
    rows = by_id(desk)
    for row in blank:
        found = rows[row["payment"]]
        assert (found["category"], found["category_by"]) == (row["category"], "model")
    assert "the description has" in desk.pdq("why", "spend:P120", "--format", "csv").stdout
    with open_view(desk.project) as view:
        metadata = model_scores(view)
    assert metadata["model: accuracy"] == 1
    assert {row["category"] for row in metadata["model: F-measure by category"]} == {*GOODS}
    assert finding(desk).rows == 0


def test_a_rule_is_not_learned_from_and_an_undone_label_is_forgotten(desk):
    (desk.root / "rules.yaml").write_text(
        "rules:\n  - {name: one, when: \"id = 'P0'\", then: include, category: Ruled}\n"
    )
    send(desk, "a.csv", blank=purchases(6))
    assert by_id(desk)["P1"]["category"] == "Uncategorised"
    desk.pdq("set-category", "spend:P2", "Mine")
    decision = desk.last_event()
    desk.refresh()
    assert by_id(desk)["P1"]["category"] == "Mine"
    desk.pdq("undo", decision)
    desk.refresh()
    assert by_id(desk)["P1"]["category"] == "Uncategorised"


def test_a_large_project_waits_for_enough_labels_and_predicts_only_new_rows(desk, monkeypatch):
    monkeypatch.setattr(retraining, "SMALL_LABELS", 10)
    send(desk, "a.csv", purchases(100), purchases(8, start=100))
    desk.pdq("set-category", "spend:P100", "Fuel")
    send(desk, "b.csv", purchases(2, start=200), purchases(5, start=204))
    assert len(models(desk)) == 1
    batch = latest(desk.project, PredictionsBatch).event
    assert (batch.rows, batch.revised_rows) == (6, 1)
    with monkeypatch.context() as patched:
        patched.setattr(stage, "_scored", None)  # a status changes nothing that the model reads
        desk.pdq("exclude", "spend:P101", "--reason", "private")
        desk.refresh()
    assert by_id(desk)["P101"]["category_by"] == "model"
    send(desk, "c.csv", purchases(4, start=300))
    assert [model.labels for model in models(desk)] == [100, 107]
    desk.pdq("withdraw", "b.csv")
    assert models(desk)[-1].labels == 105


def test_a_worse_model_is_not_adopted_and_the_check_says_so(desk):
    blank = purchases(12, start=900)
    send(desk, "a.csv", purchases(120), blank)
    # The earlier half of the new labels, which the new model learns from, is wrong.
    wrong = [row | {"category": "Food"} for row in purchases(200, start=200)]
    send(desk, "b.csv", [*wrong, *purchases(200, start=400)])
    assert [model.adopted for model in models(desk)] == [True, False]
    assert "did worse" in finding(desk).detail
    rows = by_id(desk)
    assert [rows[row["payment"]]["category"] for row in blank] == [r["category"] for r in blank]
    desk.pdq("withdraw", "b.csv")
    assert finding(desk).rows == 0


def test_a_real_change_of_practice_is_adopted(desk):
    send(desk, "a.csv", purchases(90))
    moved = {"Travel": GOODS["Fuel"], "Rent": GOODS["Rent"], "Food": GOODS["Food"]}
    send(desk, "b.csv", purchases(240, 120, moved), purchases(1, 600, moved))
    assert models(desk)[-1].evaluation["trial"]["only_new_right"] > 0
    assert by_id(desk)["P600"]["category"] == "Travel"


def test_the_check_reports_a_drop_between_adopted_models(desk):
    send(desk, "a.csv", purchases(120))
    vague = dict.fromkeys(GOODS, ("sundries",))
    send(desk, "b.csv", purchases(36, 200, vague))
    assert models(desk)[-1].adopted
    assert "accuracy" in [row["measure"] for row in finding(desk).sample]


def test_a_new_target_precision_marks_payments_again_without_training(desk):
    send(desk, "a.csv", purchases(90), purchases(3, start=90))
    assert by_id(desk)["P90"]["needs_review"] == "false"
    settings = (desk.root / "pdq.yaml").read_text().splitlines()
    kept = [line for line in settings if not line.startswith("target_precision")]
    (desk.root / "pdq.yaml").write_text("\n".join([*kept, "target_precision: 0.9999", ""]))
    desk.refresh()
    assert by_id(desk)["P90"]["needs_review"] == "true"
    assert len(models(desk)) == 1


def test_a_late_payout_gives_its_order_a_category(desk):
    order = {"payment": "X", "paid_on": date(2024, 2, 1), "amount": 4321.09, "payee": "Zyx"}
    send(desk, "a.csv", purchases(90), [order | {"description": "qwv"}])
    assert "payout" not in desk.pdq("why", "spend:X", "--format", "csv").stdout
    payout = ["B1,2024-02-03,4321.09,Zyx,canteen sandwiches"]
    desk.send("bank.csv", payout, "--role", "payouts", source="bank")
    desk.pdq("link", "spend:X", "bank:B1")
    desk.refresh()
    assert by_id(desk)["X"]["category"] == "Food"


def test_scores_are_precision_recall_and_their_harmonic_mean():
    scores = score(list("aaaabb"), list("aabbbb"))
    assert scores.categories["a"].model_dump() == {
        "payments": 4,
        "precision": 1,
        "recall": 0.5,
        "f_measure": 0.667,
    }
    assert [(c.category, c.taken_for, c.payments) for c in scores.confusions] == [("a", "b", 2)]
    assert not list(drops(score(list("aaaabb"), list("aaaabb")), scores)), "too few to tell"


def predictions(project):
    with open_view(project, draft=True) as view:
        query = "SELECT * EXCLUDE (model) FROM recorded_predictions ORDER BY payment"
        return view.connection.execute(query).fetchall()


def test_blocks_worked_apart_twice_and_in_any_order_give_the_same_predictions(desk, monkeypatch):
    written = lines(purchases(60)) + lines(purchases(10, start=60), labelled=False)
    desk.pdq("add", desk.file("a.csv", written, LABELLED_HEADER), "--source", "spend")
    take_in_files(desk.project)
    whole = Project(shutil.copytree(desk.root, desk.outside / "copy"))
    categorise_payments(whole)
    monkeypatch.setattr(stage, "BLOCK_ROWS", 4)
    blocks = json.loads(json.dumps(categorise_payments.plan(desk.project)))
    planned = desk.last_event()
    outcomes = [categorise_payments.work(desk.project, block) for block in blocks[::-1] * 2]
    assert (len(blocks), desk.last_event()) == (3, planned)
    for _ in range(2):
        categorise_payments.finish(desk.project, outcomes[:3][::-1])
    assert desk.last_event() == planned + 1
    assert predictions(desk.project) == predictions(whole)
    assert len(predictions(whole)) == 10


def test_predictions_kept_up_to_date_equal_those_made_afresh(desk, monkeypatch):
    monkeypatch.setattr(retraining, "_enough_changed", lambda *_: False)
    monkeypatch.setattr(stage, "BLOCK_ROWS", 3)
    first, second = purchases(8, start=60), purchases(8, start=100)
    send(desk, "a.csv", purchases(60), first)
    desk.pdq("set-category", "spend:P60", "Fuel")
    desk.pdq("set-category", "spend:P61", "Fuel")
    decision = desk.last_event()
    send(desk, "b.csv", blank=second)
    desk.pdq("undo", decision)
    send(desk, "c.csv", blank=[*second[:-1], second[-1] | {"description": "office rent"}])
    send(desk, "d.csv", first[-2:], purchases(2, start=68))
    kept = predictions(desk.project)
    with open_view(desk.project) as view:
        unverified = """
            SELECT payment FROM payments WHERE status IN ('included', 'excluded')
            AND category_by NOT IN ('person', 'source') ORDER BY payment
        """
        assert view.connection.execute(unverified).fetchall() == [row[:1] for row in kept]
    assert len(kept) == 15
    monkeypatch.setattr(stage, "stale_scope", lambda *_: "true")
    desk.pdq("set-category", "spend:P0", "Fuel")
    desk.refresh()
    assert predictions(desk.project) == kept


def test_training_reads_every_payee_and_the_latest_texts_of_every_category(desk, monkeypatch):
    monkeypatch.setattr(orders, "LATEST_LABELS", 8)
    monkeypatch.setattr(orders, "OLDER_LABELS", 7)
    rows = purchases(80)
    rows[0] |= {"category": "Legal"}
    desk.pdq("add", desk.file("a.csv", lines(rows), LABELLED_HEADER), "--source", "spend")
    take_in_files(desk.project)
    with open_view(desk.project, draft=True) as view:
        view.connection.execute(f"CREATE TABLE labels AS FROM {orders.LABELS}")
        orders.sample_orders(view.connection)
        labelled, _ = orders.to_learn_from(view, "labels", ())
    assert labelled["payee"].to_pylist() == [row["payee"] for row in rows]
    read = [row for row in labelled.to_pylist() if row["description"]]
    assert [row["description"] for row in read[7:]] == [row["description"] for row in rows[-8:]]
    older = Counter(row["category"] for row in read[:7])
    assert older == {"Legal": 1, "Fuel": 2, "Rent": 2, "Food": 2}
