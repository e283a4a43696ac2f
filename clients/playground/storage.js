// Keeps a tab's files in the browser, so that they outlast Reload and Back. They are too large for
// sessionStorage, which therefore holds only their key: the time at which they were stored.
/** @import { Draft } from "./state.js" */
import { readFile, readFiles } from "./files.js";

/** @typedef {Pick<Draft, "image" | "parts">} Files */

const KEY = "filterd-files";
/** Set while the page is away. A tab that starts without it is a duplicate, and its key is another tab's. */
const AWAY = "filterd-away";
/** No event says that a tab has closed for good, so its files go at the first visit after this long. */
const KEEP_MS = 24 * 3600 * 1000;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

const opening = indexedDB.open("filterd");
opening.onupgradeneeded = () => opening.result.createObjectStore("files");
const database = outcome(opening);
const openStore = async () => (await database).transaction("files", "readwrite").objectStore("files");
const storedKey = () => Number(sessionStorage.getItem(KEY));

/** @returns {Promise<Files | undefined>} */
export async function restoreFiles() {
  const isDuplicate = !sessionStorage.getItem(AWAY);
  sessionStorage.removeItem(AWAY);
  addEventListener("pagehide", () => sessionStorage.setItem(AWAY, "yes"));
  addEventListener("pageshow", () => sessionStorage.removeItem(AWAY));
  const store = await openStore();
  store.delete(IDBKeyRange.upperBound(Date.now() - KEEP_MS));
  const files = await outcome(store.get(storedKey()));
  if (isDuplicate) {
    sessionStorage.removeItem(KEY);
    if (files) await storeFiles(files).catch(console.warn);
  }
  return files;
}

/** Replaces this tab's files. Calls must not overlap. @param {Files} files */
export async function storeFiles({ image, parts }) {
  const oldKey = storedKey();
  // If the new files cannot be kept, a reload must not bring back the old ones.
  sessionStorage.removeItem(KEY);
  (await openStore()).delete(oldKey);
  const files = { image: await readFile(image), parts: await readFiles(parts) };
  const store = await openStore();
  const key = Date.now() + Math.random();
  store.put(files, key);
  await new Promise((resolve) => (store.transaction.oncomplete = store.transaction.onabort = resolve));
  sessionStorage.setItem(KEY, String(key));
}
