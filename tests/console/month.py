"""A month's work on screen, from an empty project to its close."""

from playwright.sync_api import expect

LEDGER = "Invoice,Date,Supplier,Description,Amount,Category,Cost Centre"
FEBRUARY = [
    "INV-7001,03/02/2025,Northlight Power,Electricity INV-7001,410.00,Energy,Depot",
    "INV-7002,11/02/2025,Paperline,Chairs INV-7002,80.00,Office,Head office",
    "INV-7002,11/02/2025,Paperline,Delivery INV-7002,15.50,Office,Head office",
]
MARCH = [
    "INV-7003,03/03/2025,Northlight Power,Electricity INV-7003,432.10,Energy,Depot",
    "INV-7004,07/03/2025,Quickvan,Courier INV-7004,77.25,Post,Depot",
    "INV-7005,10/03/2025,Paperline,Desks INV-7005,300.00,Office,Head office",
]
BANK = "Date,Description,Money out,Money in,Balance"
STATEMENT = [
    "2025-02-10,NORTHLIGHT POWER INV-7001,410.00,,4590.00",
    "2025-02-20,PAPERLINE INV-7002,95.50,,4494.50",
    "2025-03-10,NORTHLIGHT POWER INV-7003,432.10,,4062.40",
    "2025-03-14,QUICKVAN INV-7004,77.25,,3985.15",
    "2025-03-31,ACCOUNT FEE,12.00,,3973.15",
]


def press(page, name):
    page.get_by_role("button", name=name).click()


def follow(page, name):
    page.get_by_role("link", name=name).click()


def wait_for_the_run(page, address):
    page.goto(f"{address}/checks")  # which, unlike some, does not reload when a run ends
    expect(page.locator("#runs")).to_have_attribute("data-state", "finished", timeout=300_000)


def propose_march(page, address, desk):
    files = [desk.file("feb.csv", FEBRUARY, LEDGER), desk.file("mar.csv", MARCH, LEDGER)]
    files.append(desk.file("statement.csv", STATEMENT, BANK))
    page.goto(address)
    follow(page, "Set the currency")
    page.get_by_label("Currency").fill("gbp")
    page.get_by_label("A second person").check()
    press(page, "Save")
    expect(page.locator(".toast")).to_contain_text("Saved")

    page.goto(address)
    page.get_by_label("Files").set_input_files(files)
    page.get_by_label("Name of the source").fill("ledger")
    page.get_by_label("It holds").select_option("orders")
    press(page, "Preview")
    follow(page, "Only feb.csv and 1 more")
    expect(page.get_by_label("Leave out statement.csv")).to_be_checked()
    follow(page, "Dates are day first")
    page.get_by_role("combobox", name="Cost Centre").select_option("cost_centre")
    expect(page.locator("details pre")).to_contain_text("cost_centre")
    expect(page.locator("#movements")).to_contain_text("809.35")
    press(page, "Add to ledger")

    expect(page.get_by_role("heading", level=1)).to_have_text("statement.csv")
    expect(page.locator("[name=source]")).to_have_value("")
    page.locator("[name=source]").select_option(label="A new source…")
    page.get_by_label("Name of the source").fill("bank")
    page.get_by_label("It holds").select_option("orders")
    expect(page.locator(".notice.bad")).to_contain_text("may count twice")
    follow(page, "It holds payouts")
    press(page, "Add to bank")
    expect(page.locator(".toast")).to_contain_text("Added statement.csv")

    wait_for_the_run(page, address)
    page.goto(address)
    expect(page.locator("main")).to_contain_text("1,314.85")
    follow(page, "Close a month")
    reconciled = page.get_by_role("region", name="Reconciled")
    expect(reconciled.locator(".point")).to_have_text(
        ["Payouts with no order (1) 12.00 GBP", "Orders unpaid (1) 300.00 GBP"]
    )
    expect(page.get_by_role("region", name="Statements chained")).to_contain_text("Done")
    for point, why in (("Payouts with no", "The bank's fee"), ("Orders unpaid", "Due in May")):
        follow(page, point)
        page.locator("main tbody [type=checkbox]").check()
        page.locator("main [name=reason]").fill(why)
        press(page, "Explain")
        expect(page.locator(".toast")).to_contain_text("explained")
        follow(page, "Close a month")
    expect(reconciled).to_contain_text("Done")

    wait_for_the_run(page, address)
    follow(page, "Close a month")
    page.locator("[name=reason]").fill("Nothing was ordered after the 10th")
    press(page, "Propose to close March 2025")
    expect(page.get_by_text("It waits for someone else")).to_be_visible()
    expect(page.locator("main button")).to_have_count(0)


def approve_march(page, address, pack):
    page.goto(f"{address}/close")
    press(page, "Approve and close March 2025")
    expect(page.get_by_role("heading", level=1)).to_have_text("March 2025 is closed")
    with page.expect_download() as downloading:
        follow(page, "Download the pack")
    downloading.value.save_as(pack)
