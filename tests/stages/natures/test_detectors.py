"""One firm's books with many hard rows. Each is written beside what it truly is."""

from decimal import Decimal

import pytest
from openpyxl import load_workbook

from pdq_assets.readers.result import UnreadableFile
from tests.desk import Desk
from tests.stages.natures.statements import BANK, add, by_text, doubts, spent

pytestmark = pytest.mark.usefixtures("counting_only")

# A nature with `?` is one that the files cannot prove, so the row must stay and be asked about.
BOOKS = {
    ("current", "GBP"): """
        2025-01-06,TFR TO SAVINGS,-5000.00 transfer
        2025-01-10,BANK TRANSFER TO ALDER JOINERY,-500.00 spending
        2025-01-20,TRANSFER TO SAVINGS ACCOUNT,-700.00 transfer
        2025-01-20,CEDAR PRINT,-700.00 spending
        2025-01-27,BARCLAYCARD DD,-310.00 transfer
        2025-01-27,CARD PAYMENT TO FERN GARAGE,-310.00 spending
        2025-02-03,CARD PAYMENT TO TESCO,-30.00 spending
        2025-02-10,FX TO EUR ACCOUNT,-1000.00 transfer
        2025-02-17,TRANSFER TO RESERVE ACCOUNT FEBRUARY 2025,-2500.00 transfer?
        2025-02-18,AMEX PAYMENT,-640.00 transfer?
        2025-03-03,LAPTOP WORLD 0042,-800.00 spending
        2025-03-09,LAPTOP WORLD REFUND,150.00 refund
        2025-03-12,Refund second item LAPTOP WORLD,650.00 refund
        2025-03-14,LAPTOP WORLD REFUND AGAIN,650.00 refund?
        2025-03-17,ELM GAS DD,-91.40 spending
        2025-03-19,RETURNED DIRECT DEBIT,91.40 refund
        2025-03-20,HOTEL DUNE,-240.00 spending
        2025-03-21,HOTEL PALM INV 77,240.00 income
        2025-03-24,OAK SUPPLIES INV 2210,-900.00 spending
        2025-03-26,OAK SUPPLIES SALES INV 5561,900.00 refund?
        2025-03-28,HMRC VAT REFUND,1234.00 refund?
        2025-04-01,BANK TRANSFER ACME HOLDINGS,-3200.00 transfer
    """,
    ("savings", "GBP"): """
        2025-01-09,TFR FROM CURRENT,5000.00 transfer
        2025-01-10,BANK TRANSFER FROM BIRCH CAFE,500.00 income
        2025-01-20,LARCH BOOKS INV 88,700.00 income
        2025-01-23,INTERNAL TRANSFER,700.00 transfer
        2025-01-31,ACCOUNT FEE,-5.00 spending
        2025-02-26,ACCOUNT FEE REVERSED,5.00 refund
        2025-02-18,BIRCH CAFE FEBRUARY 2025,2500.00 income
        2025-02-17,ROWAN LTD SALES,2500.00 income
        2025-04-02,TRANSFER ACME HOLDINGS LTD,3200.00 transfer
    """,
    ("card", "GBP"): """
        2025-01-11,RAIL TICKETS,-310.00 spending
        2025-01-29,PAYMENT RECEIVED - THANK YOU,310.00 transfer
        2025-01-30,ZARA 1182,-75.00 spending
        2025-02-03,ZARA,30.00 refund
    """,
    ("giro", "EUR"): """
        2025-02-11,Devisenumtausch GBP,1172.50 transfer
        2025-05-05,Umbuchung Tagesgeld,-4000.00 transfer
        2025-05-12,Überweisung Buche KG Rechnung 4471,-250.00 spending
        2025-05-14,Kartenzahlung Baumarkt Linde,-89.90 spending
        2025-05-20,Erstattung Baumarkt Linde,19.90 refund
    """,
    ("tagesgeld", "EUR"): """
        2025-05-06,Gutschrift Muster GmbH,4000.00 transfer
        2025-05-12,Überweisung Eibe AG,250.00 income
        2025-05-30,Kontoführung,-4.00 spending
    """,
    ("first", "RUB"): """
        2025-06-02,Перевод собственных средств,-90000.00 transfer
        2025-06-03,Оплата ООО Ромашка по счету 1204,-15000.00 spending
        2025-06-09,Возврат ООО Ромашка,15000.00 refund
    """,
    ("second", "RUB"): """
        2025-06-02,Перевод между счетами,90000.00 transfer
        2025-06-30,Комиссия,-300.00 spending
    """,
}
ROWS = {
    source: [line.strip().rsplit(" ", 1) for line in text.strip().splitlines()]
    for source, text in BOOKS.items()
}


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("firm"))
    for (source, currency), rows in ROWS.items():
        add(desk, source, "\n".join(row for row, _ in rows), currency=currency)
    desk.refresh()
    return desk


def test_each_row_is_taken_for_what_it_is_or_asked_about(firm):
    listed, asked = by_text(firm), doubts(firm)
    found = {
        text: asked[text]["suggestion"] + "?" if text in asked else row["nature"]
        for text, row in listed.items()
    }
    truth = {row.split(",")[1]: nature for rows in ROWS.values() for row, nature in rows}
    assert found == truth
    for text, nature in truth.items():
        counts = nature in ("spending", "refund", "transfer?")
        assert (listed[text]["status"] == "included") == counts, text


def test_the_bridge_goes_from_the_money_out_to_spending(firm):
    lines = [
        (one["line"], one["amount"]) for one in firm.rows("bridge") if one["currency"] == "GBP"
    ]
    assert lines == [
        ("money out", "17311.40"),
        ("transfers", "-10210.00"),
        ("refunds", "-926.40"),
        ("exclusions", "0.00"),
        ("spending", "6175.00"),
        ("in doubt", "-3140.00"),
        ("in doubt", "-2784.00"),
    ]


def test_every_form_of_the_report_has_the_bridge(firm, tmp_path):
    assert "Money out 17,311.40 GBP, less transfers 10,210.00" in firm.pdq("report").stdout
    assert "17,311.40" in firm.pdq("report", "--format", "html").stdout
    firm.pdq("report", "--output", tmp_path / "report.xlsx")
    rows = load_workbook(tmp_path / "report.xlsx")["Bridge"].values
    assert ("transfers", "GBP", 5, -10210) in [row[:4] for row in rows]


def test_why_names_the_other_leg(firm):
    listed = by_text(firm)
    left, arrived = listed["TFR TO SAVINGS"], listed["TFR FROM CURRENT"]
    assert (left["paired"], arrived["paired"]) == (arrived["payment"], left["payment"])
    story = " ".join(row["detail"] for row in firm.rows("why", left["payment"]))
    assert "the money arrived in savings" in story
    assert arrived["payment"] in story


def test_account_numbers_tell_a_transfer_from_a_customer_across_roles(desk):
    header = f"{BANK},Account number,Counterparty IBAN"
    ours, theirs = "NL91ABNA0417164300", "NL20INGB0001234567"
    rows = f"""
        2025-03-03,Maart,-800.00,{ours},{theirs}
        2025-03-10,Overboeking,-90.00,{ours},NL44RABO0123456789
    """
    # However long a statement is, its account's number counts.
    others = "\n".join(f"{{0}},Bakker,-{n}.17,{{1}}," for n in range(250)).format
    add(desk, "one", rows + others("2025-02-03", ours), header=header)
    rows = f"""
        2025-03-03,Klaas,800.00,{theirs},NL69INGB0123456789
        2025-03-05,Maart 2025,800.00,{theirs},{ours}
        2025-03-10,Overboeking ontvangen,90.00,{theirs},NL69INGB0123456789
    """
    rows += others("2023-02-03", theirs)
    add(desk, "two", rows, "--role", "payouts", header=header)
    desk.refresh()
    transfers = {text for text, row in by_text(desk).items() if row["nature"] == "transfer"}
    assert transfers == {"Maart", "Maart 2025"}
    assert desk.rows("links") == []


def test_legs_of_different_amounts_need_no_known_wording(desk):
    rows = """
        2025-01-22,Nova GmbH Polster,-8500.00
        2025-02-12,Lastschrift,-2000.00
        2025-03-12,Nova GmbH Notgroschen,-3000.00
        2025-04-14,Eibe AG,-700.00
        2025-05-14,Buche KG,-90.00
        2025-06-16,Ulme KG,-1000.00
    """
    add(desk, "giro", rows, currency="EUR")
    rows = """
        2025-01-23,Nova GmbH Polster 1,9411.05
        2025-02-13,Gutschrift,2190.40
        2025-04-15,Linde AG,770.00
        2025-05-15,Buche KG Mai,4000.00
    """
    add(desk, "york", rows, currency="USD")
    rows = "2025-03-13,NOVA GMBH NOTGROSCHEN,2985.00\n2025-06-17,ULME KG,972.18"
    add(desk, "zweit", rows, currency="EUR")
    desk.refresh()
    assert set(doubts(desk)) == {"Nova GmbH Polster", "Lastschrift", "Ulme KG"}
    assert spent(desk) == {"EUR": 8500 + 2000 + 15 + 700 + 90 + 1000}


def test_unequal_legs_with_other_names_are_asked_about_and_keep_their_fee(desk):
    rows = """
        2025-01-10,Kwikpay 88372,-2000.00
        2025-02-10,Pehmuste,-3000.00
        2025-03-10,Nova GmbH Umbuchung,-1000.00
        2025-04-10,Eibe,-500.00
        2025-05-12,Nova GmbH,-250.00
        2025-06-12,Fir Ltd transfer to account 99887766,-100.00
    """
    add(desk, "giro", rows, currency="EUR")
    add(desk, "york", "2025-01-11,Nova Inc,2190.40\n2025-04-11,Linde,131.77", currency="USD")
    add(desk, "zweit", "2025-02-11,Nova,2985.00\n2025-03-11,Überweisung,987.50", currency="EUR")
    desk.refresh()
    assert set(doubts(desk)) == {
        *("Kwikpay 88372", "Pehmuste", "Nova GmbH"),
        "Fir Ltd transfer to account 99887766",
    }
    for text in doubts(desk):
        desk.pdq("set-nature", by_text(desk)[text]["payment"], "transfer")
    assert spent(desk) == {"EUR": 15 + 12.5 + 500}


def test_rows_with_more_words_than_a_name(desk):
    rows = """
        2025-03-03,,TRANSFER TO PAYROLL ACCOUNT,-3000.00,transfer
        2025-03-04,,BANK TRANSFER RENT,-900.00,spending
        2025-03-05,Vogt Ltd,Printed brochures,-800.00,spending
        2025-03-12,Vogt Ltd,Refund damaged goods,300.00,refund
        2025-03-13,Alder Ltd,INV 22,-410.00,spending
        2025-03-14,,RETURNED PAYMENT ACCOUNT CLOSED,410.00,refund
        2025-03-15,Larch Rail,,-100.00,spending
        2025-03-19,Larch Rail,Credit,40.00,refund
        2025-03-20,Vogt Ltd,Consulting,200.00,income
        2025-03-28,,Payment to Fir card ending in 4421,-400.00,transfer
    """
    books = {
        "operating": rows.split("\n")[1:-1],
        "second": [
            "2025-03-03,,TRANSFER FROM MAIN,3000.00,transfer",
            "2025-03-05,,Pay,-1,spending",
            "2025-03-06,,Tax,-2,spending",
        ],
        "blue": [
            "2025-03-27,,Payment Thank You,400.00,transfer",
            "2025-03-14,Elm,,-300,spending",
            "2025-03-15,Oak,,-100,spending",
        ],
    }
    for source, lines in books.items():
        written = "\n".join(line.rpartition(",")[0] for line in lines)
        add(desk, source, written, header="Date,Payee,Description,Amount")
    add(desk, "savings", "2025-03-31,Pot,50.00", header="Date,Memo,Amount")
    add(desk, "cash", "2025-04-20,,Transfer to savings,70.00", header="Date,Payee,Memo,Amount")
    desk.refresh()
    listed = by_text(desk)
    cells = (line.split(",") for lines in books.values() for line in lines)
    truth = {text or payee: nature for _, payee, text, _, nature in cells} | {"Pot": "income"}
    assert {text: listed[text]["nature"] for text in truth} == truth
    assert set(doubts(desk)) == {"Consulting", "Transfer to savings"}


def test_the_type_of_entry_is_evidence_too(desk):
    header = f"{BANK},Type"
    rows = """
        2025-03-05,Tax pot,-100.00,Internal transfer
        2025-03-05,Alder Office,-100.00,Credit card
        2025-03-15,Alder Office,40.00,Refund
    """
    add(desk, "one", rows, header=header)
    add(desk, "two", "2025-03-05,Everyday,100.00,Internal transfer", header=header)
    rows = "2025-04-15,Elm Taxi,700.00,Purchase\n2025-04-22,ACME LTD,-400.00,Payment"
    add(desk, "visa", rows, "--spending", "positive", header=header)
    desk.refresh()
    assert desk.total() == (3, 760)


def test_a_card_is_repaid_in_whatever_words(desk):
    rows = """
        2025-01-28,VISA NR. 499999XXXXXX4421,-300.00
        2025-02-26,Eurocard faktura,-250.00
        2025-03-26,ROWAN BANK PLC,-187.20
        2025-04-26,Alder Joinery,-400.00
    """
    add(desk, "giro", rows)
    rows = """
        2025-01-11,Elm Rail,-1137.20
        2025-01-27,Einzug des Rechnungsbetrages,300.00
        2025-02-27,Inbetalning faktura,250.00
        2025-03-27,BALANCE PAYMENT,187.20
        2025-04-27,PAYMENT RECEIVED,400.00
    """
    add(desk, "card", rows)
    rows = "2025-06-11,Fir Air,200.00\n2025-06-13,Oak Inn,110.00\n2025-06-27,ACH PAYMENT,-250.00"
    add(desk, "expenses", rows, header="Date,Memo,Amount")
    desk.refresh()
    assert spent(desk) == {"GBP": Decimal("1137.20") + 400 + 310}
    assert set(doubts(desk)) == {"Alder Joinery"}


def test_a_card_whose_purchases_are_positive(desk):
    rows = """
        2025-04-15,Boulangerie Aulne,100.00
        2025-04-17,Librairie Orme,30.00
        2025-04-19,Librairie Orme Paris,-10.00
        2025-04-22,VOTRE PAIEMENT MERCI,-400.00
    """
    add(desk, "export", rows, "--spending", "positive")
    desk.refresh()
    assert desk.total() == (3, 120)


def test_a_shop_may_give_back_more_than_the_purchases_that_are_loaded(desk):
    rows = """
        2025-04-15,Alder Grocers,100.00
        2025-04-16,Birch Tools,130.00
        2025-04-19,Birch Tools,-150.00
    """
    add(desk, "card", rows, "--spending", "positive")
    desk.refresh()
    assert desk.total() == (3, 80)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        (
            """2025-04-15,Alder Grocers,100.00,500.00
            2025-04-17,Larch Books,30.00,530.00
            2025-04-18,Elm Taxi,15.00,545.00
            2025-04-19,Larch Books,-10.00,535.00
            2025-04-22,PAYMENT - THANK YOU,-400.00,135.00""",
            135,
        ),
        ("2025-04-15,TFR FROM CURRENT,900.00,1900.00\n2025-04-30,INTEREST,1.10,1901.10", 0),
    ],
    ids=["card", "savings"],
)
def test_a_statement_with_few_negative_rows_needs_no_option(desk, rows, total):
    desk.send("export.csv", map(str.strip, rows.splitlines()), header=f"{BANK},Balance")
    assert desk.total()[1] == total


@pytest.mark.parametrize("sign", [1, -1])
def test_a_cards_first_file_may_be_mostly_money_in(desk, sign):
    rows = {"Elm Rail": 90, "Refund Elm Rail": -30, "DIRECT DEBIT PAYMENT": -485}
    lines = [f"2025-03-1{day},{text},{sign * rows[text]}.00" for day, text in enumerate(rows)]
    with pytest.raises(UnreadableFile, match="--spending"):
        desk.send("empty.csv", [], source="visa", header=BANK)
    desk.send("march.csv", lines, source="visa", header=BANK)
    assert desk.total()[1] == 60


@pytest.mark.parametrize("sign", [1, -1])
def test_a_repayment_shows_a_cards_sign_beside_a_refund_in_unknown_words(desk, sign):
    rows = {"Elm Rail": 90, "ADJ Elm Rail": -30, "PAYMENT - THANK YOU": -485}
    lines = [f"2025-03-1{day},{text},{sign * rows[text]}.00" for day, text in enumerate(rows)]
    desk.send("march.csv", lines, source="visa", header=BANK)
    assert desk.total()[1] in (60, 90)  # the refund is netted off, or else asked about


def test_a_first_file_of_only_pending_rows_shows_its_sign(desk):
    header = f"{BANK},Status"
    desk.send("a.csv", ["2025-03-14,Elm Rail,-90.00,Pending"], source="visa", header=header)
    booked = ["2025-03-15,Elm Rail,-90.00,Posted", "2025-03-17,Oak Cafe,-12.00,Posted"]
    desk.send("b.csv", booked, source="visa", header=header)
    assert desk.total()[1] == 102


def test_many_equal_amounts_pair_off(desk):
    days = [f"2025-03-{day:02}" for day in range(1, 29)]
    out = [f"{day},TRANSFER TO SAVINGS,-100.00" for day in days[:-1] for _ in range(20)]
    fines = [
        f"2025-03-03,CITY PARKING,-60.00\n2025-03-0{4 + n % 3},CITY PARKING REFUND,60.00"
        for n in range(300)
    ]
    add(desk, "current", "\n".join([*out, *fines, "2025-03-31,RENT,-100.00"]))
    arrived = [f"{day},TRANSFER FROM CURRENT,100.00" for day in days[1:] for _ in range(20)]
    add(desk, "savings", "\n".join(arrived))
    desk.refresh()
    assert desk.total() == (601, 100)
