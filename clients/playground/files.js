// The user's files: reading them, naming them and saving them.
/** @import { Param } from "../js/filterd.js" */
/** @import { KnownStep } from "./pipeline.js" */
/** @import { Draft } from "./state.js" */
import { make } from "./dom.js";
import { namesBefore, partUses, valueOf, withValues } from "./pipeline.js";
import { drawLogo } from "./sample.js";

/** The browser's fault, and not the server's. */
export class BrowserError extends Error {}

const STAND_IN = "stand-in-";
const logo = await drawLogo();
/** @type {WeakMap<File, File>} */
const copies = new WeakMap();

/**
 * A copy in memory, since a browser refuses a file that has moved or changed since it was chosen.
 * @param {File} file
 */
export async function readFile(file) {
  try {
    const copy = copies.get(file) ?? new File([await file.arrayBuffer()], file.name);
    copies.set(file, copy);
    return copy;
  } catch {
    throw new BrowserError(
      `The browser cannot read ${file.name}. It may be a folder, or have moved; choose it again.`,
    );
  }
}

/** @param {Record<string, File>} files */
export async function readFiles(files) {
  const entries = Object.entries(files).map(
    async ([name, file]) => /** @type {const} */ ([name, await readFile(file)]),
  );
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * The further files that the steps use. Until one is chosen, a watermark is our logo and any other the image.
 * @param {Draft} draft
 */
export function partFiles({ steps, parts, image }) {
  return Object.fromEntries(
    partUses(steps).map(({ name, op }) => [
      name,
      Object.hasOwn(parts, name) ? parts[name] : op === "overlay" ? logo : image,
    ]),
  );
}

/**
 * Gives the file to one step alone, under a new name if the old is another step's or a named image's.
 * @param {Draft} draft @param {number} index @param {Param} param @param {File} file
 */
export function withPart({ steps, parts }, index, param, file) {
  const names = namesBefore(steps, steps.length);
  const taken = [...names, ...partUses(steps.filter((_, i) => i !== index)).map((use) => use.name)];
  const old = valueOf(/** @type {KnownStep} */ (steps[index]), param);
  const stem = old && !names.includes(old) ? old : "part";
  let name = stem;
  for (let number = 2; taken.includes(name); number++) name = stem + number;
  return { steps: withValues(steps, index, { [param.name]: name }), parts: { ...parts, [name]: file } };
}

/** A part that a step made from the image, and that suits no other. @param {Blob} png @param {string} step */
export const makeStandIn = (png, step) => new File([png], `${STAND_IN}${step.split(":")[0]}.png`);

/** @param {Record<string, File>} parts */
export function withoutStandIns(parts) {
  return Object.fromEntries(Object.entries(parts).filter(([, file]) => !file.name.startsWith(STAND_IN)));
}

/** @param {File} image @param {string} format */
export function resultName(image, format) {
  return `${image.name.replace(/\.[^.]*$/, "")}-filtered.${format.replace("jpeg", "jpg")}`;
}

/** @param {Blob} blob @param {string} name */
export function saveFile(blob, name) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
