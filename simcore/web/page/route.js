/**
 * The control that builds a route from stretches. It only writes a route: the engine reads it.
 * @import {Control, TypedRoute} from "./types.js"
 */
import { button, fill, make } from "./dom.js";

/**
 * @param {Control} control
 * @param {(value: string) => void} write
 * @param {() => TypedRoute | undefined} reading the engine's, which can be a keystroke behind
 * @param {() => string} firstLength how long the trip is without a route
 */
export function routeBuilder(control, write, reading, firstLength) {
  const stretches = make("ol");
  const total = make("b", { className: "total" });
  const text = make("input", { id: `setting-${control.name}`, autocomplete: "off" });
  Object.assign(text, { spellcheck: false, autocapitalize: "off", placeholder: control.example });
  text.oninput = () => write(text.value);
  /** The route that the stretches on the screen stand for. */
  let drawnFor = "";

  function writeStretches() {
    drawnFor = [...stretches.children].map(written).join("/");
    numberStretches();
    write(drawnFor);
  }

  function numberStretches() {
    [...stretches.children].forEach((stretch, n) => {
      for (const input of stretch.querySelectorAll("[data-name]")) {
        input.ariaLabel = `Stretch ${n + 1}: ${input.getAttribute("data-name")}`;
      }
    });
  }

  /** @param {[string, string[]]} stretch */
  function editor([length, words]) {
    const lengthBox = make("input", { value: length, inputMode: "numeric", autocomplete: "off" });
    const lists = control.terrain.filter((group) => group.length > 1).map((group) => {
      const options = group.map(([word, label]) => new Option(label, word));
      return named(make("select", {}, ...options), group[1][1]);
    });
    const ticks = control.terrain.filter((group) => group.length === 1).map(([[word, label]]) => {
      const tick = make("input", { type: "checkbox", value: word, checked: words.includes(word) });
      return make("label", { className: "tick" }, named(tick, label), label);
    });
    const remove = button("×", () => {
      stretch.remove();
      writeStretches();
      add.focus();
    }, "close");
    const stretch = make(
      "li",
      { oninput: writeStretches },
      named(lengthBox, control.unit),
      make("span", { className: "unit" }, control.unit),
      ...lists,
      named(remove, "remove"),
      make("div", { className: "row" }, ...ticks),
    );
    for (const list of lists) list.value = words.find((w) => hasOption(list, w)) ?? "";
    return stretch;
  }

  const add = button("+ Add a stretch", () => {
    const stretch = editor([stretches.children.length ? "1" : firstLength(), []]);
    stretches.append(stretch);
    writeStretches();
    stretch.querySelector("input")?.select();
  }, "plain");
  const typing = make("details", {}, make("summary", {}, "Or type the route"), text);
  return {
    inputs: [total, make("div", { className: "stretches" }, stretches, add, typing)],
    /** @param {string} value */
    show(value) {
      fill(text, value);
      const route = reading();
      if (route?.text !== value) return;
      total.replaceChildren(route.total && `${route.total} in all`);
      if (value !== drawnFor) stretches.replaceChildren(...route.stretches.map(editor));
      drawnFor = value;
      numberStretches();
    },
  };
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {string} name what a screen reader calls it, after the number of its stretch
 */
function named(element, name) {
  element.dataset.name = name;
  return element;
}

/** @type {(list: HTMLSelectElement, value: string) => boolean} */
const hasOption = (list, value) => [...list.options].some((option) => option.value === value);

/** @param {Element} stretch */
function written(stretch) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const inputs = stretch.querySelectorAll("input:not([type]), select, input:checked");
  const [length, ...words] = [...inputs].map(({ value }) => value.trim());
  const terrain = words.filter(Boolean).join("+");
  return (length || "0") + (terrain && `:${terrain}`);
}
