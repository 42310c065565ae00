/**
 * The named trips that are shown side by side. Each is a copy of the work as it was set up.
 * @import {Work} from "./types.js"
 */
import { button, field, fill, make, part, redraw } from "./dom.js";
import { edit, offerUndo, open, replace, state } from "./state.js";
import { storedWork } from "./storage.js";
import { hasMore, tripOf } from "./work.js";

const MOST_TRIPS = 4;

const trips = () => state.work.trips ?? [];

/** @param {Work} work whether it is the trip that is set up now, whatever its deadline */
function isSetUp(work) {
  const now = { ...tripOf(state.work), deadline: work.deadline, aim: work.aim };
  return now.system === work.system && !hasMore(now, work) && !hasMore(work, now);
}

/** @param {number} n from 0 */
function tripEditor(n) {
  const name = make("input", { id: `trip-${n}`, ariaLabel: `Name of trip ${n + 1}` });
  /** @type {(work: Work) => {name: string, work: Work}} */
  const tripIn = (work) => /** @type {NonNullable<Work["trips"]>} */ (work.trips)[n];
  name.oninput = () => edit((work) => (tripIn(work).name = name.value), name.id);

  function show() {
    const { work } = trips()[n];
    const present = work.system === state.work.system ? state.work : storedWork(work.system);
    const log = present?.log;
    open({ ...work, deadline: state.work.deadline, log });
  }
  function update() {
    replace((work) => (tripIn(work).work = tripOf(state.work)));
    offerUndo(`${name.value} is now the trip as it is set up.`);
  }
  function remove() {
    replace((work) => work.trips?.splice(n, 1));
    offerUndo(`${name.value} is removed.`);
  }
  const close = Object.assign(button("×", remove, "close"), { ariaLabel: `Remove trip ${n + 1}` });
  const actions = make(
    "span",
    {},
    make("b", { className: "here" }, "This is the trip that is set up now"),
    button("Open", show, "plain"),
    button("Save changes here", update, "plain"),
  );
  return make("li", {}, name, actions, close);
}

export function showTrips() {
  const all = trips();
  redraw(part("named-trips"), all.length, () => all.map((_, n) => tripEditor(n)));
  all.forEach(({ name, work }, n) => {
    fill(field(`trip-${n}`), name);
    part("named-trips").children[n].ariaCurrent = `${isSetUp(work)}`;
  });
  part("add-trip").hidden = all.length >= MOST_TRIPS;
  field("new-trip").placeholder = ["Road", "Forest", "River", "Hills"][all.length] ?? "";
}

export function wireTrips() {
  part("add-trip").onsubmit = (event) => {
    event.preventDefault();
    const name = field("new-trip").value.trim() || `Trip ${trips().length + 1}`;
    edit((work) => (work.trips = [...trips(), { name, work: tripOf(state.work) }]));
    field("new-trip").value = "";
  };
}
