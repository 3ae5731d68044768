// Starts the parts of the page that the reader can change. A fault in one leaves the others.

import { followAddress, goToAnchor } from "./address.js";
import { darkMode } from "./chart.js";
import { comparePanel } from "./compare.js";
import { element } from "./controls.js";
import { contents, unpacked } from "./data.js";
import { historyPanel } from "./history.js";
import { modelPanel } from "./model.js";
import { Table } from "./table.js";

/** @type {Panel[]} */
const tables = [...document.querySelectorAll("div")].flatMap((node) => {
  if (!node.dataset.table) return [];
  const table = new Table(node, `table-${+node.dataset.table + 1}`);
  const { columns } = contents.tables[+node.dataset.table];
  node.querySelector(".first-rows")?.remove();
  return [{ node, draw: () => table.show(columns) }];
});

/** @type {Panel[]} */
const panels = [];
if (document.getElementById("explore-library")) {
  const library = new TextDecoder().decode(await unpacked("explore-library"));
  document.head.append(element("script", {}, library));
  if (contents.sources.length) panels.push(comparePanel());
  if (contents.histories.length) panels.push(historyPanel());
  if (contents.models.length) panels.push(modelPanel());
  document.getElementById("explore-waiting")?.replaceWith(...panels.map(({ node }) => node));
}

/** @param {Panel[]} parts */
function drawAll(parts) {
  for (const { node, draw } of parts) {
    try {
      draw();
    } catch (error) {
      reportError(error);
      node.prepend(element("p", { className: "aside" }, `This part could not be drawn: ${error}`));
    }
  }
}

drawAll([...panels, ...tables]);
followAddress(() => drawAll([...panels, ...tables]));
darkMode.addEventListener("change", () => drawAll(panels));
goToAnchor();
document.documentElement.classList.add("ready");
