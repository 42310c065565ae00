/**
 * Keeps a copy of a published site in the browser, so that it opens with no network.
 * Each opening of the page first brings the copy up to date, if the host answers in time.
 * So a page never mixes the files of two builds.
 * @typedef {Record<string, string>} Manifest each file's checksum, from `site.py`
 * @typedef {Event & {waitUntil: (work: Promise<unknown>) => void}} LifeEvent
 * @typedef {Event & {request: Request, respondWith: (reply: Promise<Response>) => void}} FetchEvent
 */

const FOLDER = new URL(".", location.href).href;
const CACHE = `simcore ${FOLDER}`;
const MANIFEST = "simcore-site.json";
/** On a poor network, the copy is used once the host has been silent for this long. */
const HOST_TIMEOUT = 2500;
/** A new build that takes longer than this to download is left for the next opening. */
const UPDATE_TIMEOUT = 20_000;

/**
 * @param {string} name
 * @param {RequestInit} options
 */
async function download(name, options) {
  const response = await fetch(FOLDER + name, { cache: "no-cache", ...options });
  if (!response.ok) throw new Error(`${name} is missing from this site.`);
  // A browser will not open a page from a stored response that was redirected.
  const headers = { "Content-Type": response.headers.get("Content-Type") ?? "" };
  return new Response(await response.blob(), { headers });
}

/**
 * Downloads all that has changed, and only then stores any of it.
 * @param {boolean} isAwaited a visitor is waiting for the page
 */
async function update(isAwaited) {
  /** @param {number} time */
  const within = (time) => (isAwaited ? { signal: AbortSignal.timeout(time) } : {});
  const cache = await caches.open(CACHE);
  const listing = await download(MANIFEST, within(HOST_TIMEOUT));
  /** @type {Manifest} */
  const latest = await listing.clone().json();
  /** @type {Manifest} */
  const stored = (await (await cache.match(FOLDER + MANIFEST))?.json()) ?? {};
  const changed = Object.keys(latest).filter((name) => latest[name] !== stored[name]);
  const options = within(UPDATE_TIMEOUT);
  // The query gets past a host's cache of the old file.
  const files = await Promise.all(
    changed.map((name) => download(name in stored ? `${name}?${latest[name]}` : name, options)),
  );
  await Promise.all(changed.map((name, place) => cache.put(FOLDER + name, files[place])));
  await cache.put(FOLDER + MANIFEST, listing);
}

/** @param {Request} request */
async function respond(request) {
  const address = request.url.split(/[?#]/)[0].replace(/\/$/, "/index.html");
  if (address === `${FOLDER}index.html`) await update(true).catch(() => {});
  return (await caches.match(address, { cacheName: CACHE })) ?? fetch(request);
}

const worker = /** @type {{skipWaiting(): Promise<void>, clients: {claim(): Promise<void>}}} */ (
  /** @type {unknown} */ (self)
);
addEventListener("install", (event) => {
  /** @type {LifeEvent} */ (event).waitUntil(update(false).then(() => worker.skipWaiting()));
});
addEventListener("activate", (event) => {
  /** @type {LifeEvent} */ (event).waitUntil(worker.clients.claim());
});
addEventListener("fetch", (event) => {
  const fetching = /** @type {FetchEvent} */ (event);
  const { request } = fetching;
  const isOurs = request.method === "GET" && request.url.startsWith(FOLDER);
  if (isOurs) fetching.respondWith(respond(request));
});
