/** Messages that stay in sight until they are dismissed. */
import { button, make, part } from "./dom.js";

/**
 * @param {string} message
 * @param {`${"note" | "warning"}${"" | " until-edit"}`} kind
 * @param {...HTMLElement} actions
 */
export function notify(message, kind = "note", ...actions) {
  const all = part("notices");
  for (const old of [...all.children]) {
    if (old.firstChild?.textContent === message || old.matches(".note.passing")) old.remove();
  }
  const close = button("×", () => notice.remove(), "close");
  close.ariaLabel = "Dismiss";
  const notice = make("div", { className: `message ${kind}` }, make("p", {}, message));
  notice.append(...actions, close);
  actions.forEach((action) => action.addEventListener("click", () => notice.remove()));
  all.append(notice);
  return notice;
}

/**
 * A word that something was done, which goes by itself.
 * @param {string} message
 * @param {...HTMLElement} actions
 */
export function confirm(message, ...actions) {
  const notice = notify(message, "note", ...actions);
  notice.classList.add("passing");
  setTimeout(() => notice.remove(), actions.length ? 12_000 : 4_000);
  return notice;
}

export function clearNotices(which = ".message") {
  for (const notice of part("notices").querySelectorAll(which)) notice.remove();
}

// Whatever the messages lie over can be scrolled clear of them.
new ResizeObserver(() =>
  document.documentElement.style.setProperty("--dock", `${part("messages").offsetHeight}px`),
).observe(part("messages"));
