/**
 * The controls for a system's settings. They are made once and then only updated, so nothing
 * that is being typed is ever thrown away.
 * @import {Control, Form, Problem, Reply, Typed, Work} from "./types.js"
 * @typedef {{control: Control, box: HTMLElement, update: () => void}} Shown
 */
import { button, canonical, fill, make, part, redraw, spaced } from "./dom.js";
import { amend } from "./files.js";
import { routeBuilder } from "./route.js";
import { edit, go, offerUndo, replace, state } from "./state.js";

const MOST_STAGES = 20;
const SPELLINGS = new Map([["yes", "true"], ["on", "true"], ["no", "false"], ["off", "false"]]);
const ownRules = button("With changed rules", () => go({ view: "rules" }), "plain");

/** @type {Shown[]} */
let shown = [];
/** @type {Control[]} */
let controls = [];
let stage = 0;
let stageMistake = "";
let hasOwnRules = false;
/** The engine's latest reading of what is typed. @type {Typed} */
let reading = { chips: {}, routes: {} };

/** @type {(control: Control, work?: Work) => string} */
const typed = ({ name, usual }, work = state.work) =>
  Object.hasOwn(work.settings, name) ? work.settings[name] : usual;

const staged = () => controls.filter((control) => control.staged);

/**
 * A formula can have a / of its own, so a choice lists stages only if one is a listed answer.
 * @param {Control} control
 */
function stagesTyped(control) {
  const parts = typed(control).split("/");
  const isFormula = control.example && !control.options.some(([value]) => parts.includes(value));
  return isFormula ? [typed(control)] : parts;
}

function stageCount() {
  const counts = staged().map((control) => stagesTyped(control).length);
  return Math.min(Math.max(1, ...counts), MOST_STAGES);
}

/**
 * What a single value means for each of some stages.
 * @type {(control: Control, value: string, count: number) => string[]}
 */
const spread = ({ first_only, usual }, value, count) =>
  Array.from({ length: count }, (_, n) => (first_only && n ? usual : value));

/** @param {Control} control */
function byStage(control) {
  const values = stagesTyped(control);
  return values.length > 1 ? values : spread(control, values[0], stageCount());
}

/**
 * @param {Work} work
 * @param {string} name
 * @param {string} value
 */
export function put(work, name, value) {
  if (value === controls.find((control) => control.name === name)?.usual) {
    delete work.settings[name];
  } else {
    work.settings = { ...work.settings, [name]: value };
  }
}

/**
 * The first of the staged settings is always spelt out, since it says how many stages there are.
 * @param {Work} work
 * @param {Control} control
 * @param {string[]} values
 */
function putStages(work, control, values) {
  const isSingle = `${spread(control, values[0], values.length)}` === `${values}`;
  put(work, control.name, isSingle && control !== staged()[0] ? values[0] : values.join("/"));
}

/**
 * The inputs of one kind of control, and how to bring them up to date with its value.
 * @typedef {{inputs: (HTMLElement | false)[], show: (value: string) => void}} Widget
 * @typedef {(control: Control, write: (value: string) => void) => Widget} WidgetMaker
 */

/** @param {string} value */
const spelt = (value) => SPELLINGS.get(canonical(value)) ?? canonical(value);

/** @type {(control: Control, value: string) => string | undefined} */
const optionFor = ({ options }, value) =>
  options.find(([option]) => option === value || canonical(option) === spelt(value))?.[0];

/** @type {WidgetMaker} */
function entry(control, write) {
  const { name, kind, low, high } = control;
  const id = `setting-${name}`;
  const input = make("input", { id, autocomplete: "off", placeholder: control.blank });
  Object.assign(input, { spellcheck: false, autocapitalize: "off" });
  if (kind !== "text" && low >= 0) input.inputMode = "decimal";
  const slider = make("input", { type: "range", min: `${low}`, max: `${high}` });
  slider.ariaLabel = control.label;
  for (const each of [input, slider]) each.oninput = () => write(each.value);
  const unit = make("span", { className: "unit" }, control.unit);
  return {
    inputs: [make("span", { className: "entry" }, input, unit), kind === "slider" && slider],
    show(value) {
      fill(input, value);
      fill(slider, value || control.usual);
      const share = (slider.valueAsNumber - low) / (high - low);
      slider.style.setProperty("--filled", `${100 * share}%`);
    },
  };
}

/** @type {WidgetMaker} */
function toggle({ name }, write) {
  const input = make("input", { id: `setting-${name}`, type: "checkbox", role: "switch" });
  input.oninput = () => write(`${input.checked}`);
  return {
    inputs: [make("span", { className: "entry" }, input)],
    show: (value) => (input.checked = ["true", "1"].includes(spelt(value))),
  };
}

/** @type {WidgetMaker} */
function list(control, write) {
  const select = make("select", { id: `setting-${control.name}` });
  select.oninput = () => write(select.value);
  return {
    inputs: [select],
    show(value) {
      const known = optionFor(control, value);
      const all = [...control.options, ...(known ? [] : [["", value]])];
      redraw(select, all, () => all.map(([option, words]) => new Option(words, option)));
      fill(select, known ?? "");
    },
  };
}

/**
 * A list of answers to a choice, and a box in which a formula can be read whole, or written.
 * @type {WidgetMaker}
 */
function policy(control, write) {
  const other = control.kind === "condition" ? "Only if…" : "It depends…";
  const options = [...control.options, ["", other]].map(([value, text]) => new Option(text, value));
  const select = make("select", { id: `setting-${control.name}` }, ...options);
  const formula = make("textarea", { rows: 2, spellcheck: false, autocapitalize: "off" });
  formula.ariaLabel = `${control.label}: your own condition`;
  formula.placeholder = `For example: ${control.example}`;
  const names = make("details", {}, make("summary", {}, "Names that it can use"), control.names);
  const own = make("div", { className: "own" }, formula, Boolean(control.names) && names);
  /** The value that stands while the visitor has opened the box and typed nothing in it. */
  let standing = /** @type {string | undefined} */ (undefined);
  let shown = "";

  /** @param {string} value */
  function show(value) {
    shown = value;
    if (value !== standing) standing = undefined;
    const isWriting = standing !== undefined || document.activeElement === formula;
    const known = isWriting ? undefined : optionFor(control, value);
    own.hidden = known !== undefined && !(control.spells_usual && known === control.usual);
    fill(select, known ?? "");
    fill(formula, standing === undefined ? value : "");
  }
  select.oninput = () => {
    standing = select.value ? undefined : shown;
    if (select.value) write(select.value);
    show(select.value || shown);
    if (!select.value) formula.focus();
  };
  formula.oninput = () => {
    standing = undefined;
    write(formula.value);
  };
  return { inputs: [select, own], show };
}

/** @type {WidgetMaker} */
function route(control, write) {
  const length = controls.find(({ name }) => name === control.names);
  const firstLength = () => (length ? typed(length) : "1");
  return routeBuilder(control, write, () => reading.routes[control.name], firstLength);
}

/** @type {Record<Control["kind"], WidgetMaker>} */
const WIDGETS = {
  slider: entry,
  number: entry,
  text: entry,
  switch: toggle,
  choice: list,
  condition: policy,
  formula: policy,
  route,
};

/**
 * @param {Control} control
 * @param {() => string} read
 * @param {(value: string) => void} write
 * @returns {Shown}
 */
function drawn(control, read, write) {
  const id = `setting-${control.name}`;
  const { inputs, show } = WIDGETS[control.kind](control, write);
  const box = make(
    "div",
    { className: `control ${control.kind}` },
    make("label", { htmlFor: id }, control.label),
    ...inputs,
    make("p", { className: "problem", id: `${id}-problem` }),
    make("p", { className: "assumed" }),
    make("p", { className: "help", id: `${id}-help` }, control.help),
    make(
      "p",
      { className: "unused" },
      "No effect as things are set. ",
      button("Make it count", () => makeCount(control.name), "plain"),
    ),
  );
  for (const input of box.querySelectorAll("input, select, textarea")) {
    input.setAttribute("aria-describedby", `${id}-problem ${id}-help`);
  }
  return { control, box, update: () => show(read()) };
}

/**
 * Changes whichever other setting keeps this one from having an effect.
 * @param {string} name
 */
async function makeCount(name) {
  const { settings, message } = (await amend({ ask: "switch", name })) ?? {};
  if (!settings || !message) return;
  replace((work) => Object.entries(settings).forEach(([other, value]) => put(work, other, value)));
  offerUndo(message);
  focusSetting(name, 0);
}

/** @param {Control} control */
function forSetting(control) {
  const { name } = control;
  if (!control.staged) {
    const write = (value = "") => edit((work) => put(work, name, value), name);
    return drawn(control, () => typed(control), write);
  }
  const write = (value = "") =>
    edit((work) => {
      // Typing 2/5/3 goes on from stage to stage.
      const [values, parts] = [byStage(control), control.example ? [value] : value.split("/")];
      values.splice(stage, parts.length, ...parts);
      stage += parts.length - 1;
      putStages(work, control, values);
    }, `${name} ${stage}`);
  return drawn(control, () => byStage(control)[stage] ?? "", write);
}

/**
 * @param {(values: string[], control: Control) => unknown} change
 * @param {number} then the stage to show
 */
function changeStages(change, then) {
  stage = then;
  edit((work) => {
    for (const control of staged()) {
      const values = byStage(control);
      change(values, control);
      putStages(work, control, values);
    }
  });
  (part(`stage-${stage}`) ?? part("stages").querySelector("button"))?.focus();
}

function stageButtons() {
  const count = stageCount();
  const tabs = Array.from({ length: count > 1 ? count : 0 }, (_, n) => {
    const tab = button(`Stage ${n + 1}`, () => {
      stage = n;
      showValues();
      part(tab.id).focus();
    });
    return Object.assign(tab, { id: `stage-${n}`, ariaPressed: `${n === stage}` });
  });
  const add = () =>
    changeStages((values, c) => values.push(spread(c, values[count - 1], 2)[1]), count);
  const remove = (gone = stage) =>
    changeStages((values) => values.splice(gone, 1), Math.max(0, gone - 1));
  return [
    ...tabs,
    ...(count < MOST_STAGES ? [button("+ Add a stage", add, "plain")] : []),
    ...(count > 1 ? [button("Remove this stage", () => remove(), "plain")] : []),
  ];
}

/** @param {Form} form */
function deadline(form) {
  const aimed = ({ aim, deadline } = state.work) => aim || (deadline.trim() ? "most" : form.aim);
  const write = (value = "") =>
    edit((work) => {
      if (aimed(work) !== "most") work.aim = aimed(work);
      work.deadline = value || " ";
    }, "deadline");
  // A space stands for a box that was emptied, which must not fill itself again.
  const read = () => (state.work.deadline || form.deadline.usual).replace(/^ $/, "");
  /** @type {Control} */
  const aim = {
    ...form.deadline,
    ...{ name: "by-aim", label: "Looking for", kind: "choice", help: "" },
    options: [["most", "At most that"], ["least", "At least that"]],
  };
  const aimAt = (value = "") => edit((work) => (work.aim = value));
  return [
    drawn(form.deadline, read, write),
    ...(form.is_timed ? [] : [drawn(aim, () => aimed(), aimAt)]),
  ];
}

/**
 * @param {Form} form
 * @param {Typed} [typed]
 */
export function showSettings(form, typed) {
  reading = typed ?? reading;
  // A route goes straight after the length that it takes the place of.
  const routes = form.controls.filter(({ kind }) => kind === "route");
  controls = form.controls.flatMap((control) =>
    routes.includes(control) ? [] : [control, ...routes.filter((r) => r.names === control.name)],
  );
  hasOwnRules = form.is_changed;
  const { view, sliders } = state.place;
  const only = view === "embed" && sliders.split(",");
  const source = [controls, form.deadline, form.aim, only];
  redraw(part("settings"), source, () => {
    const all = [...deadline(form), ...controls.map(forSetting)];
    shown = only ? all.filter(({ control }) => only.includes(control.name)) : all;
    /** @param {(control: Control) => boolean} test */
    const boxes = (test) => shown.filter((each) => test(each.control)).map(({ box }) => box);
    const stages = boxes((c) => c.main && c.staged);
    const groups = new Set(only ? [] : controls.filter((c) => !c.main).map((c) => c.group));
    return [
      ...boxes((c) => (c.main ? !c.staged : Boolean(only))),
      ...(stages.length || (staged().length && !only)
        ? [make("div", { className: "stages" }, make("div", { id: "stages" }), ...stages)]
        : []),
      ...[...groups].map((group) => {
        const heading = make("summary", {}, group === "Trip" ? "More about the trip" : group);
        return make("details", {}, heading, ...boxes((c) => !c.main && c.group === group));
      }),
    ];
  });
  showValues();
}

function showValues() {
  stage = Math.min(stage, stageCount() - 1);
  if (part("stages")) redraw(part("stages"), [stage, stageCount()], stageButtons);
  for (const { control, box, update } of shown) {
    update();
    const label = /** @type {HTMLElement} */ (box.firstChild);
    label.dataset.stage = control.staged && stageCount() > 1 ? `stage ${stage + 1}` : "";
    box.classList.toggle("changed", Object.hasOwn(state.work.settings, control.name));
  }
  const changed = Object.entries(state.work.settings).filter(([, value]) => value.trim());
  redraw(part("chips"), [changed, reading.chips, controls, hasOwnRules], () => [
    ...(hasOwnRules ? [make("li", { className: "own" }, ownRules)] : []),
    ...changed.map(chip),
  ]);
}

/** @param {[string, string]} setting */
function chip([name, value]) {
  const control = controls.find((each) => each.name === name);
  const label = control?.label ?? spaced(name);
  const words = reading.chips[name] ?? value;
  const reset = button("×", () => edit((work) => delete work.settings[name]), "close");
  reset.ariaLabel = `Reset ${label}`;
  const said = [make("span", {}, label), make("b", {}, words)];
  return make("li", { id: `chip-${name}` }, ...said, reset);
}

/**
 * @param {Problem[]} problems
 * @param {Reply} plan
 */
export function markSettings(problems, { idle = [], assumed = {} }) {
  // The stage with a new mistake is opened, but never from under the visitor's hands.
  const inStage = problems.find((problem) => problem.stage);
  const isTyping = document.activeElement?.matches("#settings :is(input, select, textarea)");
  if (inStage && inStage.message !== stageMistake && !isTyping) {
    stage = inStage.stage - 1;
    showValues();
  }
  stageMistake = inStage?.message ?? "";
  for (const { control, box } of shown) {
    const problem = problems.find(({ setting }) => setting === control.name);
    box.classList.toggle("idle", idle.includes(control.name) && !problem);
    box.querySelector(".problem")?.replaceChildren(problem?.message ?? "");
    box.querySelector(".assumed")?.replaceChildren(assumed[control.name] ?? "");
    for (const input of box.querySelectorAll("input, select, textarea")) {
      input.ariaInvalid = `${Boolean(problem)}`;
    }
  }
  part("stages")?.querySelectorAll("[aria-pressed]").forEach((tab, n) => {
    tab.classList.toggle("wrong", problems.some((problem) => problem.stage === n + 1));
  });
  for (const item of part("chips").children) {
    item.classList.toggle("idle", idle.includes(item.id.slice("chip-".length)));
  }
}

/**
 * @param {string} name
 * @param {number} inStage from 1, or 0 for the one in view
 */
export function focusSetting(name, inStage) {
  if (inStage) stage = inStage - 1;
  showValues();
  const input = part(`setting-${name}`);
  input?.closest("details")?.setAttribute("open", "");
  input?.focus();
}
