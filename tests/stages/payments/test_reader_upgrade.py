"""Files that an earlier reader staged, which gave a batch as one row and glued lines of text."""

from contextlib import contextmanager

import pytest

from pdq_assets.readers.formats import camt as camt_reader
from pdq_assets.readers.formats import mt940_details, ofx
from pdq_assets.stages.staging import stage
from tests.desk import Desk
from tests.readers.samples import MT940, PARTS, camt, camt_detail, camt_entry
from tests.stages.payments.test_superseding import send, spent

pytestmark = pytest.mark.usefixtures("counting_only")


@contextmanager
def earlier_reader():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "READER_VERSION", 1)
        patch.setattr(camt_reader, "_parts", lambda *_: [])
        patch.setattr(mt940_details, "_rejoined", lambda pieces, _: "".join(pieces))
        patch.setattr(ofx, "_errors", lambda _: [])
        yield


def test_batches_count_once_and_keep_their_decisions(tmp_path):
    bank = Desk.new(tmp_path)
    batches = [camt_entry("300", PARTS, ref=day, day=day) for day in ("04", "05")]
    with earlier_reader():
        send(bank, first=camt(*batches))
        bank.pdq("exclude", "bank:05")
        assert spent(bank) == {"Acme; Bolt": 300}
    send(bank, later=camt(*batches, camt_entry("48", camt_detail("Cole"), day="06")))
    assert spent(bank) == {"Acme": 100, "Bolt": 200, "Cole": 48}


def test_rows_with_other_text_keep_their_keys_and_a_refused_file_its_reading(tmp_path):
    bank = Desk.new(tmp_path)
    statement = MT940.replace("177?00Transfer?20Rent?32Acme", "Rent for\nMarch")
    failed = "<OFX><STMTRS><STATUS><CODE>2000<SEVERITY>ERROR</STATUS></STMTRS></OFX>"
    with earlier_reader():
        send(bank, first=statement, failed=failed)
        bank.pdq("exclude", "bank:A1")
    send(bank, later=statement.replace(":20:1", ":20:2"))
    assert bank.total() == (0, 0)  # the rent stays excluded, and the rest are reversals
    rent = [row for row in bank.rows("payments") if row["id"] == "A1"]
    assert [(row["description"], row["status"]) for row in rent] == [
        ("Rent for March", "excluded"),
        ("Rent for March", "twin"),
    ]
    assert {row["state"] for row in bank.rows("files")} == {"staged"}


def test_what_a_run_says_of_a_file_quotes_no_sensitive_cell(tmp_path, caplog):
    bank = Desk.new(tmp_path)
    error = "<STATUS><CODE>2000<SEVERITY>ERROR<MESSAGE>No account HUSH</STATUS>"
    with earlier_reader():
        send(bank, first=MT940, failed=f"<OFX><STMTRS>{error}</STMTRS></OFX>")
    bank.append("sources/bank.yaml", "sensitive: [account]")
    bank.refresh()
    assert "this one refuses it" in caplog.text and "HUSH" not in caplog.text
    assert "HUSH" in str(bank.rows("files"))
