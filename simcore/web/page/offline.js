/** Starts the service worker, and marks the page once the site can open with no network. */

/**
 * An embedded chart keeps no copy, and neither does a page served by plain HTTP, on which
 * browsers have no service workers.
 */
export async function keepForOffline() {
  if (window !== top || !navigator.serviceWorker) return;
  // With no network this fails, and the worker from an earlier visit is still there.
  await navigator.serviceWorker.register("service-worker.js").catch(() => {});
  await navigator.serviceWorker.ready;
  document.body.dataset.offline = "ready";
}
