/**
 * The controls for a system's settings. They are made once and then only updated, so nothing
 * that is being typed is ever thrown away.
 * @import {Control, Form, Problem, Work} from "./types.js"
 * @typedef {{control: Control, box: HTMLElement, update: () => void}} Shown
 */
import { button, canonical, fill, make, part, redraw, spaced } from "./dom.js";
import { edit, go, state } from "./state.js";

const MOST_STAGES = 20;
const SPELLINGS = new Map([["yes", "true"], ["on", "true"], ["no", "false"], ["off", "false"]]);
const ownRules = button("With changed rules", () => go({ view: "rules" }), "plain");

/** @type {Shown[]} */
let shown = [];
/** @type {Control[]} */
let controls = [];
let stage = 0;
let hasOwnRules = false;

/** @type {(control: Control, work?: Work) => string} */
const typed = ({ name, usual }, work = state.work) =>
  Object.hasOwn(work.settings, name) ? work.settings[name] : usual;

const staged = () => controls.filter((control) => control.staged);

function stageCount() {
  const counts = staged().map((control) => typed(control).split("/").length);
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
  const values = typed(control).split("/");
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
 * @param {Control} control
 * @param {() => string} read
 * @param {(value: string) => void} write
 * @returns {Shown}
 */
function drawn(control, read, write) {
  const { name, kind, options, low, high } = control;
  const id = `setting-${name}`;
  const label = make("label", { htmlFor: id }, control.label);
  const input = make("input", { id, autocomplete: "off", placeholder: control.blank });
  const slider = make("input", { type: "range", min: `${low}`, max: `${high}` });
  const select = make("select", { id });
  Object.assign(input, { spellcheck: false, autocapitalize: "off" });
  for (const each of [input, slider, select]) {
    each.setAttribute("aria-describedby", `${id}-problem ${id}-help`);
    each.oninput = () => write(each.type === "checkbox" ? `${input.checked}` : each.value);
  }
  slider.ariaLabel = control.label;
  if (kind === "switch") Object.assign(input, { type: "checkbox", role: "switch" });
  if (["slider", "number"].includes(kind) && low >= 0) input.inputMode = "decimal";

  const own = make("input", { ariaLabel: `${control.label}: your own condition` });
  own.oninput = () => write(own.value);
  if (kind === "condition") {
    select.oninput = () => {
      own.hidden = select.value !== "";
      if (own.hidden) write(select.value);
      else own.focus();
    };
  }
  const isList = kind === "choice" || kind === "condition";
  const box = make(
    "div",
    { className: `control ${kind}` },
    label,
    isList ? select : make("span", { className: "entry" }, input),
    kind === "slider" && slider,
    kind === "condition" && own,
    make("p", { className: "problem", id: `${id}-problem` }),
    make("p", { className: "help", id: `${id}-help` }, control.help),
  );
  if (!isList) input.after(make("span", { className: "unit" }, control.unit));

  function update() {
    const value = read();
    const plain = canonical(value);
    const spelling = SPELLINGS.get(plain) ?? plain;
    const known = options.find(([option]) => option === value || option === spelling)?.[0];
    if (isList) {
      const other = kind === "condition" ? [["", "Only if…"]] : known ? [] : [["", value]];
      const all = [...options, ...other];
      redraw(select, all, () => all.map(([option, words]) => new Option(words, option)));
      own.hidden = known !== undefined && document.activeElement !== own;
      fill(select, (own.hidden && known) || (kind === "choice" && known) || "");
      fill(own, value);
    } else if (kind === "switch") {
      input.checked = ["true", "1"].includes(spelling);
    } else {
      fill(input, value);
      fill(slider, value || control.usual);
      const share = (slider.valueAsNumber - low) / (high - low);
      slider.style.setProperty("--filled", `${100 * share}%`);
    }
  }
  return { control, box, update };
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
      const [values, parts] = [byStage(control), value.split("/")];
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
  const write = (value = "") => edit((work) => (work.deadline = value || " "), "deadline");
  // A space stands for a box that was emptied, which must not fill itself again.
  const read = () => (state.work.deadline || form.deadline.usual).replace(/^ $/, "");
  /** @type {Control} */
  const aim = {
    ...form.deadline,
    ...{ name: "by-aim", label: "Looking for", kind: "choice", help: "" },
    options: [["most", "At most that"], ["least", "At least that"]],
  };
  const aimAt = (value = "") => edit((work) => (work.aim = value === "least" ? value : ""));
  return [
    drawn(form.deadline, read, write),
    ...(form.is_timed ? [] : [drawn(aim, () => state.work.aim || "most", aimAt)]),
  ];
}

/** @param {Form} form */
export function showSettings(form) {
  controls = form.controls;
  hasOwnRules = form.is_changed;
  const { view, sliders } = state.place;
  const only = view === "embed" && sliders.split(",");
  const source = [controls, form.deadline, only];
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
  redraw(part("chips"), [changed, controls, hasOwnRules], () => [
    ...(hasOwnRules ? [make("li", { className: "own" }, ownRules)] : []),
    ...changed.map(chip),
  ]);
}

/** @param {[string, string]} setting */
function chip([name, value]) {
  const control = controls.find((each) => each.name === name);
  const label = control?.label ?? spaced(name);
  const words = control?.options.find(([option]) => option === value)?.[1] ?? value;
  const reset = button("×", () => edit((work) => delete work.settings[name]), "close");
  reset.ariaLabel = `Reset ${label}`;
  return make("li", { id: `chip-${name}` }, make("span", {}, label), make("b", {}, words), reset);
}

/**
 * @param {Problem[]} problems
 * @param {string[]} idle
 */
export function markSettings(problems, idle) {
  for (const { control, box } of shown) {
    const problem = problems.find(({ setting }) => setting === control.name);
    const isIdle = idle.includes(control.name) && !problem;
    box.classList.toggle("idle", isIdle);
    box.querySelector(".problem")?.replaceChildren(problem?.message ?? "");
    for (const input of box.querySelectorAll("input, select")) {
      const disabled = isIdle && input !== document.activeElement;
      Object.assign(input, { disabled, ariaInvalid: `${Boolean(problem)}` });
    }
  }
  for (const item of part("chips").children) {
    item.classList.toggle("idle", idle.includes(item.id.slice("chip-".length)));
  }
}

/** @param {string} name */
export function focusSetting(name) {
  const input = part(`setting-${name}`);
  input?.closest("details")?.setAttribute("open", "");
  input?.focus();
}
