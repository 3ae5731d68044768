// Elements. Text goes in only as text nodes, so a user's text never becomes markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

/** @param {[string, string, string?][]} entries Each has a name, a value, and perhaps a meaning. */
export function facts(entries) {
  const rows = entries.map(([name, value, meaning]) => {
    const aside = meaning ? [element("small", {}, meaning)] : [];
    return element("div", {}, element("dt", {}, name), element("dd", {}, value, ...aside));
  });
  return element("dl", { className: "facts" }, ...rows);
}

/** A row of controls. Each is made once and then updated, so that it keeps the focus. */
export class Controls {
  node = element("div", { className: "controls" });
  /** @type {Map<string, HTMLElement>} */
  #made = new Map();

  /** @template {HTMLElement} T @param {string} key @param {() => T} make */
  #once(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return /** @type {T} */ (this.#made.get(key));
  }

  /** @param {string} key @param {string} label @param {HTMLElement[]} inside */
  #labelled(key, label, ...inside) {
    const name = element("span", {}, label);
    return this.#once(`label ${key}`, () => element("label", {}, name, ...inside));
  }

  /** @param {(HTMLElement | false | null | undefined)[]} controls */
  show(...controls) {
    const wanted = controls.filter((each) => !!each);
    for (const child of [...this.node.children]) {
      if (!wanted.some((each) => each === child)) child.remove();
    }
    wanted.forEach((each, place) => {
      const there = this.node.children[place];
      if (there !== each) this.node.insertBefore(each, there ?? null);
    });
  }

  /**
   * @param {string} label @param {[string | number, string][]} options Values, and their texts.
   * @param {string | number} value @param {(value: string) => void} choose
   */
  choice(label, options, value, choose, key = label) {
    const select = this.#once(`choice ${key}`, () => element("select", { ariaLabel: label }));
    const same = options.every(([v, text], i) => {
      return select.options[i]?.value === String(v) && select.options[i].textContent === text;
    });
    if (!same || select.length !== options.length) {
      select.replaceChildren();
      for (const [v, text] of options) select.append(new Option(text, String(v)));
    }
    select.value = String(value);
    select.onchange = () => choose(select.value);
    return this.#labelled(`choice ${key}`, label, select);
  }

  /**
   * A choice by name, which is left out if there is only one.
   * @param {string} label @param {{name: string}[]} among @param {{name: string}} chosen
   * @param {(name: string) => void} choose
   */
  among(label, among, chosen, choose) {
    /** @type {[string, string][]} */
    const options = among.map(({ name }) => [name, name]);
    return among.length > 1 && this.choice(label, options, chosen.name, choose);
  }

  /** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} choose */
  tick(label, checked, choose, key = label) {
    const box = this.#once(`tick ${key}`, () => element("input", { type: "checkbox" }));
    box.checked = checked;
    box.onchange = () => choose(box.checked);
    const labelled = () => element("label", { className: "tick" }, box, label);
    return this.#once(`label tick ${key} ${label}`, labelled);
  }

  /** @param {string} label @param {HTMLElement[]} members */
  group(label, members) {
    const set = this.#once(`group ${label}`, () => element("fieldset"));
    if (set.children.length !== members.length + 1 || members.some((m) => !set.contains(m))) {
      set.replaceChildren(element("legend", {}, label), ...members);
    }
    return set;
  }

  /**
   * @param {string} label @param {number} steps @param {number} step @param {string} text
   * @param {(step: number) => void} choose
   */
  slider(label, steps, step, text, choose) {
    const make = () => element("input", { type: "range", ariaLabel: label });
    const range = this.#once(`slider ${label}`, make);
    const reading = this.#once(`reading ${label}`, () => element("b"));
    Object.assign(range, { max: steps - 1, value: step, ariaValueText: text });
    reading.textContent = text;
    range.oninput = () => choose(range.valueAsNumber);
    const labelled = this.#labelled(`slider ${label}`, label, reading, range);
    labelled.className = "slider";
    return labelled;
  }
}
