// Dragging a field onto an attribute, or a mapping away from its attribute.
import { element } from "../console.js";
import { curve, shape } from "../drawing.js";

const START_PIXELS = 5;
const UNMAP_PIXELS = 30;
const EDGE_PIXELS = 36;

export function enableDragging(page) {
  document.getElementById("board").addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const item = page.panes.itemAt(event.target);
    const link = page.lines.linkAt(event.target);
    if (link) new Drag(page, event, link.field, link);
    else if (item?.source) new Drag(page, event, item, null);
    else if (item) {
      const feeding = page.linksOf(item);
      new Drag(page, event, item, feeding.length === 1 ? feeding[0] : null);
    }
  });
}

/** From a row to the pointer. `link` is the mapping in hand, if there is one. */
class Drag {
  #ending = new AbortController();
  #layer = null;

  constructor(page, event, from, link) {
    Object.assign(this, { page, from, link, start: event, at: event });
    const on = (type, listener) => addEventListener(type, listener, { signal: this.#ending.signal, capture: true });
    on("pointermove", (moved) => this.#move(moved));
    on("pointerup", () => this.#end(true));
    on("pointercancel", () => this.#end(false));
    on("keydown", ({ key }) => key === "Escape" && this.#end(false));
  }

  get #distance() {
    return Math.hypot(this.at.clientX - this.start.clientX, this.at.clientY - this.start.clientY);
  }

  /** The field and the target that a drop on this row would join. */
  #pair(item) {
    if (!item) return null;
    if (this.link) return item.source ? [item, this.link.target] : [this.link.field, item];
    if (Boolean(item.source) === Boolean(this.from.source)) return null;
    return item.source ? [item, this.from] : [this.from, item];
  }

  /** What letting go here would do. */
  #outcome() {
    const { page, link } = this;
    const item = page.panes.itemAt(document.elementFromPoint(this.at.clientX, this.at.clientY));
    const pair = this.#pair(item);
    if (link && (item === link.field || item === link.target)) return {};
    if (pair) {
      const objection = page.draft.objection(...pair);
      const moved = link && pair[1] !== link.target ? link : null;
      return { item, tone: objection ? "bad" : "good", text: objection || `${pair[0].title} → ${pair[1].title}`, act: () => page.map(...pair, moved) };
    }
    if (link && this.#distance > UNMAP_PIXELS) return { tone: "bad", text: `Let go to unmap ${link.target.title}`, act: () => page.unmap([link]) };
    const hasSeveral = !link && this.from.model && page.linksOf(this.from).length > 1;
    return hasSeveral ? { text: "Several fields feed it. To unmap one, drag its line." } : {};
  }

  #move(event) {
    this.at = event;
    if (this.#layer || this.#distance < START_PIXELS) return;
    this.#layer = element("div", { id: "drag" });
    document.body.append(this.#layer);
    for (const [id, row] of this.page.panes.rows) {
      const pair = this.#pair(this.page.draft.items.get(id));
      row.classList.toggle("unfit", Boolean(pair && this.page.draft.objection(...pair)));
    }
    this.#frame();
  }

  #frame() {
    if (this.#ending.signal.aborted) return;
    const { clientX: x, clientY: y } = this.at;
    const { panes } = this.page;
    for (const pane of [panes.sources, panes.models]) {
      const { left, right, top, bottom } = pane.getBoundingClientRect();
      const beyond = Math.min(0, y - top - EDGE_PIXELS) + Math.max(0, y - bottom + EDGE_PIXELS);
      const isOrigin = pane.contains(this.start.target) && this.#distance < EDGE_PIXELS;
      if (x > left && x < right && !isOrigin) pane.scrollTop += beyond / 3;
    }
    const { item, tone = "", text } = this.#outcome();
    document.querySelector(".item.over")?.classList.remove("over");
    panes.rows.get(item?.id)?.classList.add("over");
    const origin = this.link?.field ?? this.from;
    const box = (panes.anchorOf(origin) ?? panes.anchorOf(this.from)).getBoundingClientRect();
    const line = shape("path", { class: tone, d: curve(origin.source ? box.right : box.left, box.top + box.height / 2, x, y) });
    const label = element("span", { className: tone, hidden: !text }, text ?? "");
    Object.assign(label.style, { right: `${innerWidth - x}px`, top: `${y + 18}px` });
    this.#layer.replaceChildren(shape("svg", {}, line), label);
    requestAnimationFrame(() => this.#frame());
  }

  #end(isDropped) {
    this.#ending.abort();
    if (!this.#layer) return;
    this.#layer.remove();
    for (const row of this.page.panes.rows.values()) row.classList.remove("unfit", "over");
    if (isDropped) this.#outcome().act?.();
  }
}
