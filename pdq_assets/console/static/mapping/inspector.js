// The bar under the lists, which tells of the selected row.
import { element } from "../console.js";
import { kindOf, modelLink } from "./panes.js";

export function drawInspector(page) {
  const bar = document.getElementById("inspector");
  const { selected, held, mayEdit } = page;
  if (!selected) return bar.replaceChildren(document.getElementById("hint").content.cloneNode(true));
  const links = page.linksOf(selected);
  const chips = links.map((link) => {
    const other = selected.source ? link.target : link.field;
    const unmap = element("button", { className: "link", ariaLabel: `Unmap ${other.title}`, onclick: () => page.unmap([link]) }, "Unmap");
    return element("span", { className: "chip" }, element("bdi", {}, other.title), mayEdit ? unmap : "");
  });
  const isOffered = mayEdit && held && selected.model && !links.some((link) => link.field === held);
  const relation = links.length ? (selected.source ? "feeds" : "is fed by") : "is not mapped";
  bar.replaceChildren(
    element("b", {}, element("bdi", {}, selected.title)),
    element("span", { className: "note" }, `(${kindOf(selected)}) ${relation}`),
    ...chips,
    isOffered ? element("button", { onclick: () => page.map(held, selected) }, `Map from ${held.title}`) : "",
    selected.model ? modelLink(selected.model.name, `Open the model ${selected.model.name}`) : "",
  );
}
