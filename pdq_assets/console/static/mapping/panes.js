// The two lists: as cards of rows in the graph view, and nested in the tree view.
import { element } from "../console.js";

export const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);
export const modelLink = (name, text = name) => element("a", { href: `/mapping/models/${name}` }, text);
export const kindOf = (item) => (item.refers_to ? `→ ${item.refers_to}` : item.type);

export class Panes {
  sources = document.getElementById("sources");
  models = document.getElementById("models");
  rows = new Map();
  #items = new WeakMap();

  /** `closed` holds the names of the folded branches. */
  constructor(closed, onFold) {
    this.closed = closed;
    this.onFold = onFold;
  }

  itemAt(node) {
    return this.#items.get(node?.closest?.(".item"));
  }

  /** The row, or the heading of the outermost branch that is folded over it. */
  anchorOf(item) {
    let anchor = this.rows.get(item.id);
    for (let node = anchor; node; node = node.parentElement) {
      if (node.matches("details:not([open])")) anchor = node.firstElementChild;
    }
    return anchor;
  }

  draw(shown, isTree, hasGap) {
    this.rows.clear();
    const row = (item, label = item.label) => this.#row(item, label, shown.mapped.has(item));
    const sources = shown.sources.map(({ owner, items, count }) => {
      const rows = isTree ? this.#nested(owner, items, 0, row) : items.map((item) => row(item));
      const none = element("p", { className: "note" }, "No fields yet. They come with its first file.");
      return this.#branch("group", ["source", owner.name], [element("b", {}, owner.name), note(count)], rows.length ? rows : [none]);
    });
    const model = ({ owner, items, count }) => {
      const warning = hasGap(owner) ? badge("key unmapped", "bad") : isTree || !owner.domain ? "" : badge(owner.domain);
      const heading = [element("b", {}, modelLink(owner.name)), warning, note(count)];
      return this.#branch("group", ["model", owner.name], heading, items.map((item) => row(item)));
    };
    const areas = () => [...Map.groupBy(shown.models, (group) => group.owner.domain ?? "No subject area")];
    const area = ([name, groups]) => this.#branch("area", ["area", name], [element("bdi", {}, name)], groups.map(model));
    fill(this.sources, sources);
    fill(this.models, isTree ? areas().map(area) : shown.models.map(model));
  }

  #nested(source, fields, depth, row) {
    const byHead = Map.groupBy(fields, (field) => (field.segments.length > depth + 1 ? field.segments[depth] : field));
    return [...byHead].map(([head, inner]) => {
      if (typeof head !== "string") return row(head, head.segments.at(-1));
      const path = inner[0].segments.slice(0, depth + 1);
      const isList = inner.some((field) => field.within.length === path.length);
      const heading = [element("bdi", {}, head), note(isList ? "list" : "object")];
      return this.#branch("", ["source", source.name, ...path], heading, this.#nested(source, inner, depth + 1, row));
    });
  }

  #branch(className, path, heading, children) {
    const name = JSON.stringify(path);
    const branch = element("details", { className, open: !this.closed.has(name) }, element("summary", { tabIndex: -1 }, ...heading), ...children);
    branch.ontoggle = () => {
      if (branch.open !== this.closed.has(name)) return;
      this.closed[branch.open ? "delete" : "add"](name);
      this.onFold();
    };
    return branch;
  }

  #row(item, label, isMapped) {
    const row = element(
      "button",
      { type: "button", tabIndex: -1, className: `item ${item.kind ?? ""}`, title: [item.title, item.description].filter(Boolean).join("\n") },
      element("bdi", {}, label),
      item.in_key ? badge("key", "info") : "",
      item.sensitive ? badge("masked", "warn") : "",
      note(kindOf(item)),
    );
    row.classList.toggle("mapped", isMapped);
    row.dataset.name = item.title;
    row.ariaLabel = [item.title, kindOf(item), item.in_key && "business key", isMapped ? "mapped" : "not mapped"].filter(Boolean).join(", ");
    this.rows.set(item.id, row);
    this.#items.set(row, item);
    return row;
  }
}

function note(text) {
  return element("span", { className: "note" }, text);
}

function fill(pane, children) {
  const { scrollTop } = pane;
  pane.replaceChildren(...(children.length ? children : [element("p", { className: "empty" }, "Nothing to show.")]));
  pane.scrollTop = scrollTop;
  pane.querySelector("summary")?.setAttribute("tabindex", "0");
}
