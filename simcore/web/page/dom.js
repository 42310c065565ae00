/** Making and finding elements. Text always goes in as text. */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown>} properties
 * @param {...(Node | string | false)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * @param {string} words
 * @param {() => unknown} act
 */
export function button(words, act, className = "") {
  return make("button", { type: "button", onclick: act, className }, words);
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id of an input, a select or a text area */
export function field(id) {
  return /** @type {HTMLInputElement} */ (part(id));
}

/**
 * Leaves the caret alone where the text is already right.
 * @param {{value: string}} input
 * @param {string} value
 */
export function fill(input, value) {
  if (input.value !== value) input.value = value;
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Replaces an element's children only when what they are made from has changed, so that focus
 * and a click in progress survive.
 * @param {Element} element
 * @param {unknown} source
 * @param {() => (Node | string)[]} draw
 */
export function redraw(element, source, draw) {
  const key = JSON.stringify(source);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  element.replaceChildren(...draw());
}

/**
 * Shows HTML from our own templates, which escape all that users wrote.
 * @param {HTMLElement} element
 * @param {string} html
 */
export function showHtml(element, html) {
  const open = [...element.querySelectorAll("details")].map((details) => details.open);
  const focused = element.contains(document.activeElement) && document.activeElement?.id;
  redraw(element, html, () => [make("template", { innerHTML: html }).content]);
  element.querySelectorAll("details").forEach((details, n) => (details.open ||= open[n]));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @param {string} name */
export function spaced(name) {
  return name.replaceAll("_", " ");
}

/** @param {string} words */
export function canonical(words) {
  return words.trim().toLowerCase().replace(/[\s_-]+/g, "_");
}
