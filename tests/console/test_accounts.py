"""The accountants' pages, in a browser."""

from decimal import Decimal

from playwright.sync_api import expect

from pdq_assets.history.journal import acting_as
from tests.console.books import MARKUP, by_id
from tests.console.visiting import browsing


def press(page, keys, message):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator(".toast")).to_contain_text(message)


def case(page):
    return page.locator(".case:visible")


def test_review_and_undo_by_keyboard_alone_while_a_run_holds_the_lock(page, books):
    with browsing(page, books) as address, books.project.run_lock():
        page.goto(f"{address}/review")
        amounts = page.locator("[data-group] > span.n").all_inner_texts()
        assert amounts == ["700.00 GBP", "200.00 GBP", *["50.25 GBP"] * 3]

        page.keyboard.press("r")
        page.keyboard.type("a courier, exactly")  # its letters are also keys
        page.keyboard.press("Enter")
        page.keyboard.press("c")
        page.keyboard.type("Carriage")
        press(page, ["Enter"], "2 payments categorised as Carriage")
        assert [by_id(books, "category")[key] for key in ("B1", "B2")] == ["Carriage"] * 2
        assert books.rows("log", "--decisions")[-1]["detail"].endswith("(a courier, exactly)")

        expect(case(page)).to_contain_text(MARKUP)
        press(page, "x", "1 payment excluded")
        assert by_id(books, "status")["B3"] == "excluded"
        press(page, "u", "1 decision undone")
        expect(case(page)).to_contain_text(MARKUP)
        assert by_id(books, "status")["B3"] == "included"

        with page.expect_navigation():
            page.keyboard.press("3")
        page.keyboard.press("ArrowDown")
        expect(page.locator("[data-group]").nth(1)).to_be_focused()
        marks = case(page).locator("mark").all_inner_texts()
        assert {"48211", "Paperline", "PAPERLINE"} <= set(marks) and "Chairs" not in marks
        press(page, "a", "1 payment linked")
        assert [link["linked_by"] for link in books.rows("links")] == ["person"]
        expect(page.get_by_text("Nothing waits for review")).to_be_visible()

        with page.expect_navigation():
            page.keyboard.press("5")
        press(page, "x", "1 payment excluded")
        page.reload()
        for message in ("1 decision undone", "1 decision undone", "2 decisions undone"):
            press(page, "u", message)
            page.locator(".toast").evaluate("toast => toast.remove()")
        assert books.rows("links") == []
        assert by_id(books, "category_by")["B1"] == "model"


def test_it_says_who_decided_first(page, books):
    with browsing(page, books, expected_errors=["409"]) as address:
        page.goto(f"{address}/review")
        with acting_as("a colleague"):
            books.pdq("set-category", "spend:B2", "Post", "--reason", "stamps")
        decided = books.last_event()
        press(page, "x", "a colleague decided first")
        expect(page.locator(".toast")).to_contain_text("categorised as Post (stamps)")
        expect(page.locator("[data-group]").first).to_contain_text("400.00")
        assert books.last_event() == decided


def test_a_figure_opens_its_payments_and_a_payment_its_story(page, books):
    with browsing(page, books) as address:
        page.goto(address)
        page.get_by_role("link", name="Category to review").click()
        expect(page.locator("#found")).to_contain_text("900.00 GBP in 3 payments")
        page.get_by_label("Search").fill("SONS")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("#found")).to_contain_text("200.00 GBP in 1 payment")
        with page.expect_download() as export:
            page.get_by_text("Export as CSV").click()
        [_, line] = export.value.path().read_text(encoding="utf-8-sig").splitlines()
        assert ",200.00,GBP," in line and ",'=1+2," in line

        page.get_by_role("link", name=MARKUP).click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator(".timeline")).to_contain_text("february.csv, row 4")
        page.get_by_label("Reason, if you wish").fill("<b>private</b>")
        page.get_by_role("button", name="Exclude").click()
        expect(page.locator(".timeline")).to_contain_text("(<b>private</b>)")
        page.goto(f"{address}/report")
        page.locator(".stats a", has_text="Excluded").click()
        expect(page.locator("#found")).to_contain_text("Left out of spending: 200.00 GBP in 1 row")
        page.get_by_role("link", name=MARKUP).click()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#status b")).to_have_text("Included")

        page.goto(f"{address}/report")
        page.get_by_label("As of").select_option("2024-01")
        expect(page.locator(".stats b").first).to_have_text("1,000.50")
        expect(page.get_by_label("As of")).to_be_focused()


def test_rules_are_previewed_then_adopted(page, books):
    rule = "# Ours\nrules:\n  - name: couriers\n    when: {}\n    then: exclude\n"
    with browsing(page, books) as address:
        page.goto(f"{address}/rules")
        before, adopt = books.last_event(), page.get_by_role("button", name="Adopt")
        page.fill("#rules", rule.format("payeee = 'Quickvan'"))
        page.click("#preview")
        expect(page.locator("#outcome")).to_contain_text("payeee")
        expect(adopt).to_be_disabled()

        page.fill("#rules", rule.format("payee = 'Quickvan'"))
        page.click("#preview")
        expect(page.locator("#outcome .stats")).to_have_text("Dropped, GBP700.002 payments")
        assert books.last_event() == before
        adopt.click()
        expect(page.locator(".toast")).to_contain_text("adopted")
        assert (books.root / "rules.yaml").read_text() == rule.format("payee = 'Quickvan'")
        page.goto(f"{address}/report")
        expect(page.locator(".stats b").first).to_have_text("1,180.50")
    in_pounds = [line for line in books.rows("report") if line["currency"] == "GBP"]
    assert sum(Decimal(line["amount"]) for line in in_pounds) == Decimal("1180.50")
