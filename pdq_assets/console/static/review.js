// The review page: moving through the queue, answering and undoing, by keyboard or mouse.
import { chooseCategory } from "./choosing.js";
import { send, showError, toast } from "./console.js";

const review = () => document.getElementById("review");
const rows = () => [...review().querySelectorAll("[data-group]")];
const current = () => rows()[place];
const caseOf = (row) => document.getElementById(`case-${row.dataset.group}`);

let place = 0;
// Keys do nothing while an answer is on its way, so that nobody settles a group unseen.
let busy = false;
// What this page recorded, for undoing more than the list of latest decisions holds.
const recorded = [];

function select(next) {
  place = Math.max(0, Math.min(next, rows().length - 1));
  rows().forEach((row, at) => {
    row.ariaSelected = String(at === place);
    row.tabIndex = at === place ? 0 : -1;
    caseOf(row).hidden = at !== place;
  });
  current()?.focus();
}

async function load(url, next, group) {
  const page = new DOMParser().parseFromString(await send(url), "text/html");
  review().replaceWith(page.getElementById("review"));
  history.replaceState(null, "", url);
  const found = rows().findIndex((row) => row.dataset.group === group);
  select(found < 0 ? next : found);
}

async function whileBusy(work) {
  if (busy) return;
  busy = true;
  review().ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    showError(error);
    if (error.status === 409) await load(location.href, place).catch(showError);
  } finally {
    busy = false;
    review().ariaBusy = null;
  }
}

function move(step) {
  const isOnPage = place + step >= 0 && place + step < rows().length;
  const neighbour = review().querySelector(step > 0 ? "[rel=next]" : "[rel=prev]");
  if (isOnPage || !neighbour) select(place + step);
  else whileBusy(() => load(neighbour.href, step > 0 ? 0 : Infinity));
}

async function answer(button) {
  const { group } = current().dataset;
  const asked = { group, answer: button.dataset.answer, seen: review().dataset.seen };
  asked.reason = caseOf(current()).querySelector("[name=reason]").value;
  if (asked.answer === "set-category") {
    asked.category = await chooseCategory(document.getElementById("choosing"));
    if (!asked.category) return;
  }
  await whileBusy(async () => {
    const done = { ...(await send("/decisions/group", asked)), group };
    recorded.push(done);
    await load(location.href, place);
    toast(done.message, { action: "Undo", onAction: () => undo(done) });
  });
}

function undo({ first, last, group }) {
  return whileBusy(async () => {
    const at = recorded.findIndex((done) => done.last === Number(last));
    if (at >= 0) recorded.splice(at, 1);
    const { message } = await send("/decisions/undo", { first, last });
    await load(location.href, place, group);
    toast(message);
  });
}

function undoOwnLatest() {
  const latest = recorded.at(-1) ?? review().querySelector("[data-own]")?.dataset;
  if (latest) undo(latest);
  else toast("You have no recent decision to undo.");
}

const actions = {
  arrowdown: () => move(1),
  arrowup: () => move(-1),
  j: () => move(1),
  k: () => move(-1),
  u: undoOwnLatest,
  r: () => current() && caseOf(current()).querySelector("[name=reason]").focus(),
  o: () => current() && caseOf(current()).querySelector("a").click(),
};

// With a Cyrillic or Greek layout the letter is not Latin, so the key's place stands for it.
function keyOf(event) {
  const isLatin = /^[ -~]+$/.test(event.key);
  return (isLatin ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog")) return;
  const key = keyOf(event);
  if (event.target.matches("input")) {
    if ((key === "enter" || key === "escape") && !event.isComposing) current().focus();
    return;
  }
  const shown = [...review().querySelectorAll(".tabs [data-keys], .case:not([hidden]) [data-keys]")];
  const control = key.length === 1 && shown.find((one) => one.dataset.keys.includes(key));
  if (!control && !actions[key]) return;
  event.preventDefault();
  if (busy || (event.repeat && (control || key === "u"))) return;
  if (control) control.click();
  else actions[key]();
});

document.addEventListener("click", ({ target }) => {
  const control = target.closest("[data-group], [data-answer], [data-first]");
  if (!control || busy) return;
  if (control.dataset.group) select(rows().indexOf(control));
  else if (control.dataset.answer) answer(control);
  else undo(control.dataset);
});

select(0);
