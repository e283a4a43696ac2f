// Finding and making elements. Strings always become text, never markup.

/**
 * @template {Element} T
 * @param {string} id @param {new () => T} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`#${id} is not a ${kind.name}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} name One of the sprites in index.html. */
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.append(use);
  return svg;
}

/** @param {string} kind @param {string} label @param {(event: MouseEvent) => void} onclick */
export function iconButton(kind, label, onclick) {
  return make("button", { className: `icon ${kind}`, title: label, ariaLabel: label, onclick }, icon(kind));
}

/**
 * The second click of a double click would act twice, or fall on whatever has moved under the pointer.
 * @param {() => void} act
 */
export const onceOnly = (act) => (/** @type {MouseEvent} */ event) => event.detail < 2 && act();

/**
 * Writing the same text again would drop a selection, and have a screen reader repeat it.
 * @param {HTMLElement} element @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(bytes < 1e5 ? 1 : 0)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {number} ms */
export function formatMs(ms) {
  return `${ms.toFixed(ms === 0 ? 0 : ms < 0.1 ? 3 : ms < 10 ? 2 : 1)} ms`;
}
