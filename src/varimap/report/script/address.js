// The address holds the view: `#ANCHOR?NAME=VALUE&…`.

/** @returns {[string, string | undefined]} */
function addressed() {
  const [anchor, ...query] = location.hash.slice(1).split("?");
  return [anchor, query.length ? query.join("?") : undefined];
}

let view = new URLSearchParams(addressed()[1]);
let unwritten = 0;

/** @param {string} name */
export const asked = (name) => view.get(name);

/** @param {string} name */
export const askedAll = (name) => view.getAll(name);

/** A whole number below `end`, or null. @param {string} name @param {number} end */
export function askedIndex(name, end) {
  const text = view.get(name) ?? "";
  return /^\d+$/.test(text) && +text < end ? +text : null;
}

/** @template {{name: string}} T @param {string} name @param {T[]} among */
export const askedAmong = (name, among) => among.find((each) => each.name === view.get(name));

/** @param {string} anchor */
function writeAddress(anchor) {
  // Browsers refuse a page that changes its address at every step of a slider.
  clearTimeout(unwritten);
  unwritten = setTimeout(() => {
    history.replaceState(null, "", `#${anchor}${String(view) ? `?${view}` : ""}`);
  }, 50);
}

/**
 * Null takes a name out, and a name that ends in a dot stands for all that start so.
 * @param {string} anchor @param {Record<string, string | number | string[] | null>} changes
 */
export function ask(anchor, changes) {
  for (const [name, value] of Object.entries(changes)) {
    const several = name.endsWith(".") && value === null;
    for (const key of [...view.keys()]) {
      if (several ? key.startsWith(name) : key === name) view.delete(key);
    }
    for (const each of [value ?? []].flat()) view.append(name, String(each));
  }
  writeAddress(anchor);
}

/** The browser finds only a plain anchor by itself. */
export function goToAnchor() {
  const target = document.getElementById(addressed()[0]);
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement?.closest("details")) {
    fold.open = true;
  }
  target?.scrollIntoView({ behavior: "instant" });
}

/** A link to a plain anchor keeps the view. @param {() => void} redraw */
export function followAddress(redraw) {
  addEventListener("hashchange", () => {
    const [anchor, query] = addressed();
    clearTimeout(unwritten);
    if (query === undefined) return String(view) && writeAddress(anchor);
    if (query === String(view)) return goToAnchor();
    view = new URLSearchParams(query);
    redraw();
    goToAnchor();
  });
}
