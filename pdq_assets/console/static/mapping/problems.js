// What a run would refuse in the files as they are saved.
import { element } from "../console.js";

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function drawProblems(page) {
  const { draft, mayEdit } = page;
  const action = (label, ariaLabel, onclick) => (mayEdit ? element("button", { className: "link", ariaLabel, onclick }, label) : "");
  const line = (...children) => element("li", {}, ...children);
  const notice = (id, heading, lines) =>
    lines.length ? element("section", { id, className: "notice bad" }, element("b", {}, heading), element("ul", {}, ...lines)) : "";

  const orphans = draft.board.orphans.filter((orphan) => isStillThere(draft, orphan)).map((orphan) => {
    const from = orphan.missing === "source" ? `${orphan.source} (${counted(orphan.paths.length, "field")})` : `${orphan.source}.${orphan.paths.join(", ")}`;
    const to = [orphan.model, orphan.missing === "valid_from" ? "valid from" : orphan.target].filter(Boolean).join(".");
    const remove = action("Remove", `Remove the mapping to ${to}`, () => page.removeOrphan(orphan));
    return line(element("bdi", {}, `${from} → ${to}`), element("bdi", { className: "note" }, orphan.reason), remove);
  });
  // An edited model is asked about when it is saved.
  const unedited = draft.board.models.filter((model) => !draft.changesOf(model));
  const gaps = unedited.flatMap((model) => draft.gapsOf(model)).map(({ model, entry, missing }) => {
    const text = `${entry.source} does not map ${missing.map((target) => target.title).join(", ")}, of the business key.`;
    return line(element("bdi", {}, text), action("Map the key", null, () => page.keyDialog.open([model])));
  });
  const faults = draft.board.faults.map((fault) => line(element("bdi", {}, fault)));
  document.getElementById("problems").replaceChildren(
    notice("orphans", `${counted(orphans.length, "mapping")} to or from something that was renamed or removed`, orphans),
    notice("faults", "A run will refuse the files as they are written", [...gaps, ...faults]),
  );
}

function isStillThere(draft, orphan) {
  const entry = draft.entries.get(orphan.model).find((each) => each.origin === orphan.entry);
  const saved = draft.board.models.find((model) => model.name === orphan.model).entries[orphan.entry];
  const paths = (each) => String(orphan.missing === "valid_from" ? each.valid_from : each.fields[orphan.target]);
  return paths(entry) === paths(saved);
}
