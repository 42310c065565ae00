/**
 * The list of games at the top, the starting of a new one, and the list of stored work.
 * @import {Opening, Work} from "./types.js"
 */
import { button, field, fill, make, part, redraw, spaced } from "./dom.js";
import { amend } from "./files.js";
import { open, ownGames, removeGame, state, switchTo } from "./state.js";
import { deleteEarlier, earlierWork } from "./storage.js";
import { contents } from "./work.js";

/** @type {Opening["systems"]} */
let shipped = [];

/** @param {{when: number, work: Work}} copy */
function titleOf({ when, work }) {
  const time = new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return `${spaced(work.system)}, ${time}: ${contents(work) || "a setting"}`;
}

export function showGames() {
  const { system } = state.work;
  const own = ownGames();
  const earlier = earlierWork().map((copy) => ({ when: copy.when, title: titleOf(copy) }));
  const isListed = own.includes(system) || shipped.some(({ name }) => name === system);
  const games = [
    ...shipped,
    ...[...own, ...(isListed ? [] : [system])].map((name) => (
      { name, title: name, group: "Your games" }
    )),
    // No game's name starts with a space.
    ...earlier.map(({ when, title }) => ({ name: ` ${when}`, title, group: "Earlier work" })),
  ];
  redraw(part("system"), games, () =>
    [...new Set(games.map(({ group }) => group))].map((label) => {
      const listed = games.filter(({ group }) => group === label);
      return make("optgroup", { label }, ...listed.map((g) => new Option(g.title, g.name)));
    }),
  );
  fill(field("system"), system);
  redraw(part("stored"), [own, earlier], () => [
    ...own.map((name) =>
      item(name, () => switchTo(name), button("Remove", () => removeGame(name), "plain")),
    ),
    ...earlier.map(({ when, title }) =>
      item(title, () => openEarlier(when), button("Delete", () => destroy(when, title), "plain")),
    ),
  ]);
}

/** @type {(title: string, onOpen: () => void, remove: HTMLElement) => HTMLElement} */
const item = (title, onOpen, remove) =>
  make("li", {}, make("span", {}, title), button("Open", onOpen, "plain"), remove);

/** @param {number} when */
function openEarlier(when) {
  const copy = earlierWork().find((each) => each.when === when);
  if (copy) open(copy.work);
}

/**
 * The one way to lose work, so it asks first.
 * @param {number} when
 * @param {string} title
 */
function destroy(when, title) {
  if (!window.confirm(`Delete this copy for good?\n${title}`)) return;
  deleteEarlier(when);
  showGames();
}

/** @param {string} example its name, or nothing for a blank game */
async function startGame(example) {
  const name = field("new-game").value;
  if (!(await amend({ ask: "new", name, example, taken: ownGames() }))) return;
  field("new-game").value = "";
  scrollTo(0, 0);
}

/** @param {Opening} opening */
export function wireGames({ systems }) {
  shipped = systems;
  part("system").oninput = () => {
    const name = field("system").value;
    return name.startsWith(" ") ? openEarlier(Number(name)) : switchTo(name);
  };
  const examples = systems.filter(({ group }) => group === "Examples");
  part("examples").append(
    button("A blank game", () => startGame(""), "primary"),
    ...examples.map(({ name, title }) => button(title, () => startGame(name))),
  );
  // Another tab has stored something.
  addEventListener("storage", showGames);
}
