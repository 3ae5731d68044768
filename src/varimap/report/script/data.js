// Reads what `explore/pack.py` wrote.

/** @type {Contents} */
export const contents = JSON.parse(document.getElementById("explore-contents")?.textContent ?? "");

/** @param {string} id */
export async function unpacked(id) {
  const holder = document.getElementById(id);
  const text = atob(holder?.textContent ?? "");
  holder?.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const pack = await unpacked("explore-pack");

/**
 * @template T
 * @param {(bytes: Uint8Array) => T} decode
 * @returns {(place: Place) => T}
 */
function decodedOnce(decode) {
  const known = new Map();
  return ({ at, bytes }) => {
    const key = `${at} ${bytes}`;
    if (!known.has(key)) known.set(key, decode(pack.subarray(at, at + bytes)));
    return known.get(key);
  };
}

export const numbersAt = decodedOnce((planes) => {
  const count = planes.length / 8;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let i = 0; i < count; i++) bytes[8 * i + plane] = planes[plane * count + i];
  }
  return new Float64Array(bytes.buffer);
});

export const listAt = decodedOnce((bytes) => JSON.parse(new TextDecoder().decode(bytes)));

/** For a column of levels, these are their codes. @param {Column} column */
export const valuesOf = (column) => numbersAt(column.data);

/** @type {(column: Levels) => string[]} */
export const labelsOf = (column) => listAt(column.labels);

/** @type {(column: Levels) => Level[]} */
export const levelsOf = (column) => listAt(column.levels);

/** @param {number} start @param {number} end */
export function span(start, end) {
  const rows = new Array(Math.max(end - start, 0));
  for (let i = 0; i < rows.length; i++) rows[i] = start + i;
  return /** @type {number[]} */ (rows);
}

/** @type {Map<Place, number[]>} */
const startsByPlace = new Map();

/** The rows of one group, in a table sorted by group. @param {Place} counts @param {number} group */
export function rowsOf(counts, group) {
  let starts = startsByPlace.get(counts);
  if (!starts) {
    starts = [0];
    for (const count of numbersAt(counts)) starts.push(starts[starts.length - 1] + count);
    startsByPlace.set(counts, starts);
  }
  return span(starts[group], starts[group + 1]);
}

/** The lowest and the highest finite value. @param {Iterable<number>} values */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/** @template T @param {number[]} rows @param {(row: number) => T} keyOf */
export function grouped(rows, keyOf) {
  /** @type {Map<T, number[]>} */
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

/**
 * About `most` of the rows, with the lowest and the highest of each bin among them.
 * @param {number[]} rows @param {Float64Array} values @param {number} most
 * @param {(row: number) => number} binOf
 */
export function thinned(rows, values, most, binOf) {
  if (rows.length <= most) return rows;
  const kept = new Set();
  for (const bin of grouped(rows, binOf).values()) {
    kept.add(bin.reduce((best, row) => (values[row] < values[best] ? row : best)));
    kept.add(bin.reduce((best, row) => (values[row] > values[best] ? row : best)));
  }
  // Steps of the golden ratio never fall in time with a factor's levels, as even steps would.
  for (let i = most - kept.size; i > 0; i--) {
    kept.add(rows[Math.floor(((i * 0.6180339887) % 1) * rows.length)]);
  }
  return /** @type {number[]} */ ([...kept]).sort((a, b) => a - b);
}
