// Which sources, models and rows the filters leave.

function matcher(search) {
  const words = search.toLocaleLowerCase().split(/\s+/).filter(Boolean);
  return (item) => {
    const text = `${item.title} ${item.description ?? ""}`.toLocaleLowerCase();
    return words.every((word) => text.includes(word));
  };
}

/** Groups of rows for each side, and the links of the chosen subject area. */
export function filtered(draft, { domain, onlyMapped, fieldSearch, targetSearch }) {
  const isInArea = (owner) => !domain || owner.domain === domain;
  const links = draft.links().filter((link) => isInArea(link.target.model));
  const mapped = new Set(links.flatMap((link) => [link.field, link.target]));
  const feeding = new Set(links.map((link) => link.field.source));
  const models = draft.board.models.filter(isInArea);
  // These go by what is saved, so that nothing moves or vanishes under a drag.
  const used = new Set(models.flatMap((model) => model.entries.map((entry) => entry.source)));
  const needsASource = models.some((model) => model.entries.length === 0);
  const isOffered = (source) => needsASource || isInArea(source) || used.has(source.name) || feeding.has(source);

  const groups = (owners, itemsOf, search) => {
    const matches = matcher(search);
    return owners
      .map((owner) => {
        const all = itemsOf(owner);
        const items = all.filter((item) => matches(item) && (!onlyMapped || mapped.has(item)));
        return { owner, items, count: `${all.filter((item) => mapped.has(item)).length} of ${all.length} mapped` };
      })
      .filter((group) => group.items.length || !(search || onlyMapped));
  };
  const rank = (source) => (used.has(source.name) ? 0 : source.role === "other" ? 1 : 2);
  const sources = draft.board.sources.filter(isOffered).sort((one, other) => rank(one) - rank(other));
  return {
    sources: groups(sources, (source) => source.fields, fieldSearch),
    models: groups(models, (model) => model.targets, targetSearch),
    links,
    mapped,
  };
}
