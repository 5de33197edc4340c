"""A small project with each kind of doubt, two currencies, a closed month and awkward text."""

MARKUP = "<img src=x onerror=alert(1)> & 'Sons\""
HEADER = "id,date,amount,currency,payee,description,category,Card"
JANUARY = [
    "A1,2024-01-14,900.00,GBP,Northlight Power,Electricity depot,Office,4111-0001",
    "A2,2024-01-15,50.25,GBP,Paperline,Chairs invoice 48211,Office,4111-0002",
    "A2,2024-01-15,50.25,GBP,Paperline,Chairs invoice 48211,Office,4111-0002",
    "A3,2024-01-16,70.00,EUR,,Bank charge,Office,4111-0003",
]
FEBRUARY = [
    "B1,2024-02-14,400.00,GBP,Quickvan,Courier week 1,,4111-0004",
    "B2,2024-02-21,300.00,GBP,Quickvan,Courier week 2,,4111-0005",
    '''B3,2024-02-22,200.00,GBP,"<img src=x onerror=alert(1)> & 'Sons""",=1+2,,4111-0006''',
    "B4,2024-02-23,-20.00,GBP,Paperline,Refund,Office,4111-0007",
]
PAYOUTS = ["P1,2024-01-19,50.25,GBP,PAPERLINE LTD,INV 48211,,"]


def make_books(desk):
    desk.send("january.csv", JANUARY, header=HEADER)
    desk.pdq("close", "2024-01")
    desk.pdq("add", desk.file("february.csv", FEBRUARY, HEADER), "--source", "spend")
    desk.send("bank.csv", PAYOUTS, "--role", "payouts", source="bank", header=HEADER)
    return desk


def by_id(desk, column):
    return {row["id"]: row[column] for row in desk.rows("payments")}
