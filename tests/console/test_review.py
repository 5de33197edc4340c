"""Review records only what a person meant, however they type and whatever the network does."""

import random
from itertools import groupby

import pytest
from playwright.sync_api import expect

from pdq_assets.history.events import DecisionUndone, PaymentDecided
from pdq_assets.history.journal import replay
from tests.console.books import HEADER, by_id
from tests.console.visiting import browsing, client_of

MARCH = [
    "C1,2024-03-04,410.00,GBP,Birch Ltd,Roof repair,Facilities,",
    "C2,2024-03-05,55.00,GBP,Birch Catering Ltd,Lunch,Food,",
    "INV-7731,2024-03-06,1200.50,GBP,Oak Joinery,Doors invoice 7731,Facilities,",
    "INV7731,2024-03-08,1200.50,GBP,Oak Joinery,Doors invoice 7731,Facilities,",
]
HIRE = ["H1,2024-03-11,5000.00,GBP,Hazel Hire,Crane", "H2,2024-03-01,-4990.00,GBP,Hazel Hire,Crane"]
STATEMENT = [
    "S1,2024-03-13,-640.00,GBP,Fern,Transfer to savings,Office,",
    "S2,2024-03-14,-12.00,GBP,Gorse,Stamps,Office,",
    "S3,2024-03-15,-13.00,GBP,Gorse,Ink,Office,",
    "S4,2024-03-18,33.00,GBP,Gorse,Credit,Office,",
]
KINDS = {"category", "link", "twin", "nature", "supplier", "duplicate"}


@pytest.fixture(scope="module")
def doubtful(books_original, tmp_path_factory):
    desk = books_original.copy(tmp_path_factory.mktemp("doubtful"))
    desk.pdq("add", desk.file("march.csv", MARCH, HEADER), "--source", "spend")
    hire = desk.file("hire.csv", HIRE, "id,date,amount,currency,payee,description")
    desk.pdq("add", hire, "--source", "hire", "--role", "orders", "--spending", "positive")
    options = "--role", "orders", "--spending", "negative"
    desk.send("card.csv", STATEMENT, *options, source="card", header=HEADER)
    groups = desk.rows("review")
    assert {group["kind"] for group in groups} >= KINDS
    assert [group["payments"] for group in groups if group["payee"] == "Hazel Hire"] == ["2"]
    return desk


@pytest.fixture
def desk(doubtful, tmp_path):
    return doubtful.copy(tmp_path)


def settled(page):
    expect(page.locator("#review")).not_to_have_attribute("aria-busy", "true")


def press(page, key, message):
    page.keyboard.press(key)
    expect(page.locator(".toast")).to_contain_text(message)
    settled(page)


def selected(page):
    return page.locator("[data-group][aria-selected=true]")


def choose(page, text):
    page.locator("[data-group]", has_text=text).first.click()


def decisions(desk):
    return [entry.event for entry in replay(desk.project, PaymentDecided)]


def test_typing_never_answers_and_what_is_typed_wins(page, desk):
    waiting = []
    with browsing(page, desk) as address:
        page.goto(f"{address}/review?kind=category")
        netted = page.locator("[data-group]", has_text="Hazel").locator(".n")
        expect(netted).to_have_text(["9,990.00 GBP", "2 payments, net 10.00"])
        for opening, text in (("r", "axe next bill"), ("c", "auxiliary")):
            page.route("**/decisions/group", lambda route: waiting.append(route), times=1)
            with page.expect_request("**/decisions/group"):
                page.keyboard.press("x")
            page.keyboard.press(opening)
            while not waiting:
                page.wait_for_timeout(10)
            waiting.pop().continue_()
            settled(page)
            page.keyboard.type(text)
            expect(page.locator("#paused")).to_be_visible()
            page.keyboard.press("Enter")
            press(page, "u", "Undone")
        assert len({entry.at for entry in replay(desk.project, PaymentDecided)}) == 2

        for typed, meant in (("IT", "IT"), ("faci", "Facilities")):
            choose(page, "Quickvan" if typed == "IT" else "Hazel")
            page.keyboard.press("c")
            page.keyboard.press("Enter")  # by itself it chooses nothing
            page.keyboard.type(typed)
            press(page, "Enter", f"2 payments categorised as {meant}.")


def test_a_run_between_seeing_and_answering_loses_neither_answer_reason_nor_place(page, desk):
    with browsing(page, desk) as address:
        page.goto(f"{address}/review")
        choose(page, "Quickvan")
        page.keyboard.press("r")
        page.keyboard.type("by van\n")
        with page.expect_navigation():
            page.keyboard.press("o")
        page.go_back()
        expect(selected(page)).to_contain_text("Quickvan")
        following = page.locator("[aria-selected=true] + li").get_attribute("data-subject")

        desk.send(
            "april.csv", ["D1,2024-04-02,9000.00,GBP,Quickvan,Courier week 9,,"], header=HEADER
        )
        press(page, "x", "2 payments excluded")
        expect(selected(page)).to_have_attribute("data-subject", following)
    assert [decision.reason for decision in decisions(desk)] == ["by van"] * 2
    assert [by_id(desk, "status")[name] for name in ("B1", "D1")] == ["excluded", "included"]


def test_a_failed_undo_is_tried_again_and_older_ones_are_undone_by_group(page, desk):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    with browsing(page, desk, ["ERR_FAILED", "409"]) as address:
        page.goto(f"{address}/review")
        for payee in ("Quickvan", "Hazel"):
            choose(page, payee)
            press(page, "x", "excluded")
        for failure in (lambda route: route.abort(), lose_the_reply):
            page.route("**/decisions/undo", failure, times=1)
            press(page, "u", "does not answer")
        press(page, "u", "undone already: Hazel Hire and 1 more, excluded")
        assert by_id(desk, "status")["B1"] == "excluded"

        for number in range(6):
            desk.pdq("set-category", "spend:A1", f"Power {number}")
        page.get_by_role("link", name="See all").click()
        page.get_by_role("row", name="Quickvan").get_by_role("button", name="Undo").click()
        expect(page.locator(".toast")).to_contain_text("Undone: Quickvan and 1 more, excluded")
        assert {by_id(desk, "status")[name] for name in ("B1", "B2")} == {"included"}

        page.get_by_role("row", name="Quickvan").get_by_role("link", name="1 more").click()
        page.get_by_label("Choose all on this page").check()
        page.get_by_label("Reason").fill("all couriers")
        page.get_by_role("button", name="Set a category").click()
        page.keyboard.type("Carriage\n")
        expect(page.locator(".toast")).to_contain_text("2 payments categorised as Carriage")
        assert [d.reason for d in decisions(desk)[-2:]] == ["all couriers"] * 2
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".toast")).to_contain_text("Undone: Quickvan")

        page.set_viewport_size({"width": 375, "height": 700})
        for path in ("report", "review", "review?kind=link", "checks", "decisions"):
            page.goto(f"{address}/{path}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        page.goto(f"{address}/checks")
        assert page.locator(".checks td").nth(1).bounding_box()["width"] > 250


def test_a_spot_check_and_a_missed_payment_are_answered_and_one_starts_a_rule(page, example):
    def shown_payment():
        link = page.locator(".case:visible a[href^='/payments/']").first
        return link.get_attribute("href").rpartition("/")[2]

    def now(key):
        return next(row for row in example.rows("payments") if row["payment"] == key)

    with browsing(page, example) as address:
        page.goto(f"{address}/review?kind=spot-check")
        sampled = now(shown_payment())
        assert sampled["category_by"] == "model"
        press(page, "a", f"categorised as {sampled['category']}")
        assert now(sampled["payment"])["category_by"] == "person"
        assert "0 of 1 had a wrong category" in page.request.get(f"{address}/report").text()

        page.get_by_role("link", name="Probably missed").click()
        expect(page.locator(".case:visible h2")).to_contain_text("The rules left this out")
        missed = now(shown_payment())
        assert missed["status"] == "excluded"
        press(page, "a", "included")
        assert now(missed["payment"])["status"] == "included"
        press(page, "u", "Undone")

        page.get_by_role("link", name="Start a rule from this").click()
        page.get_by_role("button", name="Add and try it").click()
        expect(page.locator("#outcome")).to_contain_text(missed["payee"])
        page.get_by_role("button", name="Adopt").click()
        expect(page.locator(".toast")).to_contain_text("adopted")
    ruled = now(missed["payment"])
    assert ruled["status"] == "included" and ruled["status_by"].startswith("rule")


def test_all_that_a_search_found_is_decided_only_if_it_still_finds_the_same(desk):
    def digest(client):
        page = client.get("/payments?category=Office&role=orders&page=2").text
        return page.partition('data-digest="')[2].partition('"')[0]

    with client_of(desk) as client:
        asked = {"action": "exclude", "chosen": digest(client), "seen": desk.last_event()}
        desk.pdq("set-category", "spend:C1", "Office")
        path = "/decisions/found?category=Office&role=orders"
        assert client.post(path, json=asked).status_code == 409
        assert client.post(path, json=asked | {"chosen": digest(client)}).status_code == 200
    statuses = by_id(desk, "status")
    assert [statuses[name] for name in ("A1", "C1", "C2")] == ["excluded", "excluded", "included"]


def test_an_excluded_twin_is_no_longer_offered_as_a_link(desk):
    with client_of(desk) as client:

        def offered():
            return client.get("/review?kind=link").text.count("data-group=")

        assert offered() == 2
        [twin] = desk.rows("review", "--kind", "twin")
        desk.pdq("review", "reject", twin["group"])
        assert offered() == len(desk.rows("review", "--kind", "link")) == 1


# Delays every request, and drops some before or after the server has had them. Notes what is on
# screen at each key that is meant as a command.
WATCHING = """
const fates = %s;
const fetchReally = fetch;
window.fetch = async (url, options) => {
  if (url.includes("/runs")) return fetchReally(url, options);
  const [delay, fate] = fates.pop();
  if (fate === "unsent") throw new TypeError();
  const reply = await fetchReally(url, options);
  await new Promise((resolve) => setTimeout(resolve, delay));
  if (fate === "lost") throw new TypeError();
  return reply;
};
window.screens = [];
addEventListener("keydown", ({ key }) => {
  if (!window.isCommand) return;
  const shown = document.querySelector(".case:not([hidden])");
  const links = [...(shown?.querySelectorAll("a[href^='/payments/']") ?? [])];
  screens.push({
    key,
    question: shown?.querySelector("h2").innerText,
    payments: links.map((a) => a.href.split("/").pop()),
    button: shown?.querySelector(`[data-keys*='${key}']`)?.firstChild.data.trim(),
    reason: shown?.querySelector("input").value,
    marked: Number(document.querySelector("[data-latest]")?.dataset.last),
  });
}, true);
"""
PROMISES = {
    "set-category": ("Accept", "Change category", "Choose a category"),
    "exclude": ("Exclude", "Exclude the repeat", "Exclude the later"),
    "include": ("Count", "Count both"),
    "link": ("Link them",),
    "unlink": ("Not a match",),
    "merge-suppliers": ("Merge them",),
    "separate-suppliers": ("Keep them apart",),
    "dismiss-duplicate": ("Not a duplicate",),
    "set-nature": ("Yes, net it off", "Yes, leave it out", "No, it is income", "No, count it"),
}


def was_meant(act, screen):
    """An act is the events that were recorded at once."""
    if isinstance(act[0], DecisionUndone):
        return screen["key"] == "u" and max(each.event for each in act) == screen["marked"]
    one = act[0]
    if screen.get("button") not in PROMISES[one.action] or one.reason != screen["reason"]:
        return False
    if one.action.endswith("suppliers"):
        return one.payment in screen["question"] and one.value in screen["question"]
    if one.action == "set-category":
        is_accepted = screen["key"] == "a" and one.value in screen["question"]
        if not (is_accepted or (screen["key"], one.value) == ("c", "Taxi")):
            return False
    return {each.payment for each in act} <= set(screen["payments"])


def test_random_keys_against_slow_and_failing_replies_record_only_what_was_on_screen(page, desk):
    chance, before = random.Random(18), desk.last_event()
    outcomes = ["fine"] * 7 + ["unsent", "lost"]
    fates = [[chance.choice([0, 0, 40, 250]), chance.choice(outcomes)] for _ in range(1000)]
    page.add_init_script(WATCHING % fates)
    with browsing(page, desk, ["409"]) as address:
        page.goto(f"{address}/review")
        for key in chance.choices("aaxxccrrjjkuu1", k=70):
            page.evaluate("isCommand = true")
            page.keyboard.press(key)
            button = page.evaluate("isCommand = false, screens.at(-1).button") or ""
            if key == "r" or (key == "c" and "category" in button):
                page.keyboard.type("axe, next bus\n" if key == "r" else "Taxi\n", delay=15)
            if chance.random() < 0.5:
                settled(page)
                page.keyboard.press("Escape")
        settled(page)
        screens = iter(page.evaluate("screens"))
    recorded = replay(desk.project, PaymentDecided, DecisionUndone, after=before)
    acts = [[entry.event for entry in act] for _, act in groupby(recorded, lambda e: e.at)]
    assert len(acts) >= 8 and len({getattr(act[0], "action", "undo") for act in acts}) >= 3
    for act in acts:  # each needs a key of its own, in order
        assert any(was_meant(act, screen) for screen in screens), act
