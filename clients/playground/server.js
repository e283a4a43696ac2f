// The questions that the page asks the server about a draft, and the words for what can go wrong.
/** @import { Result } from "../js/filterd.js" */
/** @import { Catalogue, Step } from "./pipeline.js" */
/** @import { Draft } from "./state.js" */
import { Filterd, FilterdError } from "../js/filterd.js";
import { make } from "./dom.js";
import { BrowserError, partFiles, readFile, readFiles } from "./files.js";
import { formatSteps } from "./pipeline.js";
import { state } from "./state.js";

/**
 * `blob` is the server's file; `visible` is the same, or a PNG of it if browsers cannot show that format.
 * @typedef {Result & { visible: Blob, element: HTMLImageElement }} Picture
 * @typedef {"typing" | "refusal" | "token" | "browser" | "server"} Cause
 * @typedef {{ message: string, step?: number, kind: Cause }} Failure
 * @typedef {Record<string, string | undefined>} Query
 */

export const BASE = new URL(".", location.href);
const VISIBLE_FORMATS = ["png", "jpeg", "webp", "avif", "gif"];
const FILE_FAULTS = ["no_image", "unknown_format", "damaged_image", "image_too_large"];
const MAX_REMEMBERED = 12;

/** Answers about the files of `rememberedFor`, the most recently used last. @type {Map<string, unknown>} */
const remembered = new Map();
/** @type {Draft | undefined} */
let rememberedFor;

export const client = () => new Filterd(BASE, { token: state.token });

/** @param {AbortSignal} signal @returns {Promise<Catalogue>} */
export async function fetchCatalogue(signal) {
  const reply = await fetch(new URL("v1/ops", BASE), { signal });
  if (!reply.ok) throw new Error(`${reply.status} ${reply.statusText}`);
  return reply.json();
}

/**
 * The server knows a file only as the upload or a form part, and its advice is for users of curl.
 * @param {FilterdError} error @param {Draft} draft
 */
function inOwnWords({ code, message, step }, draft) {
  const [, part, detail] = /^(?:form part '(\w+)': )?(.*)$/s.exec(message) ?? [];
  const cause = /\bcurl\b/.test(detail) ? detail.split(";")[0] : detail;
  const files = partFiles(draft);
  if (code === "body_too_large")
    return `${[draft.image, ...Object.values(files)].map(({ name }) => name).join(", ")}: ${cause}`;
  const file = part ? files[part] : !step && FILE_FAULTS.includes(code) && draft.image;
  return file ? `${file.name}: ${cause.replace(/^the (upload|body)/, "the file")}` : message;
}

/** @param {unknown} error @param {Draft} draft @returns {Failure} */
export function describeFailure(error, draft) {
  const { message } = /** @type {Error} */ (error);
  if (error instanceof BrowserError) return { kind: "browser", message };
  if (!(error instanceof FilterdError))
    return { kind: "server", message: `No answer from the server (${message}).` };
  const { status, step } = error;
  const aboutToken = state.token ? "The server refused that token." : "This server needs a token.";
  if (status === 401) return { kind: "token", message: aboutToken };
  return {
    kind: status >= 500 || status === 408 ? "server" : "refusal",
    message: inOwnWords(error, draft),
    step,
  };
}

/** Decodes off screen, so that the picture changes without a flicker. @param {Blob} blob */
async function decode(blob) {
  const element = make("img", { src: URL.createObjectURL(blob), alt: "" });
  // Chromium also rejects a good picture that is too large to decode ahead, so the size decides.
  await element.decode().catch(() => {});
  URL.revokeObjectURL(element.src);
  if (!element.naturalWidth)
    throw new BrowserError("The server answered, but the browser cannot show the picture.");
  return element;
}

/** How to read a result back as a picture. Floats have no white, so they are stretched. @param {Result} result @param {Query} query @returns {object} */
function viewing({ depth }, { layout, dtype, mean, std }) {
  const hasFloats = depth === 32 || dtype || mean || std;
  return { axes: layout, ...(hasFloats ? { range: "auto", depth: 8 } : { depth: depth > 8 ? 16 : 8 }) };
}

/** Asks about one draft's files. A question that was answered lately is not sent again. */
export class Questions {
  #draft;
  #signal;

  /** @param {Draft} draft @param {AbortSignal} signal */
  constructor(draft, signal) {
    this.#draft = draft;
    this.#signal = signal;
    if (draft.image !== rememberedFor?.image || draft.parts !== rememberedFor.parts) remembered.clear();
    rememberedFor = draft;
  }

  /**
   * @param {string} place Each place on the page needs an element of its own.
   * @param {Step[]} steps @param {Query} query @returns {Promise<Picture>}
   */
  picture(place, steps, query) {
    return this.#ask(place, steps, query, async (...request) => {
      const result = await client().filter(...request);
      const { blob: visible } = VISIBLE_FORMATS.includes(result.format)
        ? result
        : await client().filter(result.blob, "", { ...viewing(result, query), signal: this.#signal });
      return { ...result, visible, element: await decode(visible) };
    });
  }

  /** @param {Step[]} steps @param {Query} query */
  stats(steps, query) {
    return this.#ask("stats", steps, query, (...request) => client().stats(...request));
  }

  /** @param {Step[]} steps @param {Query} query */
  blobs(steps, query) {
    return this.#ask("blobs", steps, query, (...request) => client().blobs(...request));
  }

  /**
   * @template T
   * @param {string} kind @param {Step[]} steps @param {Query} query
   * @param {(image: File, steps: string, options: object) => Promise<T>} send
   */
  async #ask(kind, steps, query, send) {
    const text = formatSteps(steps);
    const key = JSON.stringify([kind, text, query]);
    if (!remembered.has(key)) {
      const image = await readFile(this.#draft.image);
      const parts = await readFiles(partFiles({ ...this.#draft, steps }));
      const empty = [image, ...Object.values(parts)].find(({ size }) => size === 0);
      if (empty) throw new BrowserError(`${empty.name}: the file is empty`);
      remembered.set(key, await send(image, text, { ...query, parts, signal: this.#signal }));
    }
    const answer = /** @type {T} */ (remembered.get(key));
    remembered.delete(key);
    remembered.set(key, answer);
    if (remembered.size > MAX_REMEMBERED) remembered.delete([...remembered.keys()][0]);
    return answer;
  }
}
