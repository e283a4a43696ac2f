// The value of the pixel under the pointer or, for the keyboard, at the middle of the frame.
/** @import { Point } from "./gestures.js" */
/** @import { Picture } from "./server.js" */
import { isBefore } from "./divider.js";
import { find } from "./dom.js";
import { client } from "./server.js";
import { inFrame, inPicture, middle } from "./viewport.js";

/** @typedef {(x: number, y: number) => number[]} Reader */

/** By the number of channels: their names, and their places in a canvas's pixel. */
const NAMES = [[], ["Grey"], ["Grey", "A"], ["R", "G", "B"], ["R", "G", "B", "A"]];
const PLACES = [[], [0], [0, 3], [0, 1, 2], [0, 1, 2, 3]];

const frame = find("frame", HTMLElement);
const readout = find("readout", HTMLElement);
/** @type {WeakMap<Picture, Promise<Reader>>} */
const readers = new WeakMap();
/** @type {{ before?: Picture, after?: Picture }} */
let sides = {};
/** @type {Point | undefined} */
let pointer;
let turn = 0;

/**
 * The file's own numbers, not those that colour management sends to the screen.
 * @param {Picture} picture @returns {Promise<Reader>}
 */
async function canvasReader({ visible, channels }) {
  const bitmap = await createImageBitmap(visible, { colorSpaceConversion: "none" });
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
  );
  return (x, y) => {
    pen.clearRect(0, 0, 1, 1);
    pen.drawImage(bitmap, -x, -y);
    const { data } = pen.getImageData(0, 0, 1, 1);
    return PLACES[channels].map((place) => data[place]);
  };
}

/**
 * A canvas has only 8 bits, so the server turns the file into an array.
 * @param {Picture} picture @returns {Promise<Reader>}
 */
async function arrayReader(picture) {
  const { width, height, channels } = picture;
  const [file, depth, Samples] =
    picture.depth === 32
      ? /** @type {const} */ ([picture.blob, "float", Float32Array])
      : /** @type {const} */ ([picture.visible, 16, Uint16Array]);
  const { blob } = await client().filter(file, "", { format: "npy", depth });
  // The samples are the end of the file.
  const samples = new Samples(
    await blob.slice(-Samples.BYTES_PER_ELEMENT * width * height * channels).arrayBuffer(),
  );
  return (x, y) => [...samples.subarray((y * width + x) * channels, (y * width + x + 1) * channels)];
}

/** @param {Point} point */
async function describe(point) {
  const picture = (isBefore(point.x) && sides.before) || sides.after;
  const [x, y] = Object.values(inPicture(point)).map(Math.floor);
  if (!picture || x < 0 || y < 0 || x >= picture.width || y >= picture.height) return "";
  const reader = readers.get(picture) ?? (picture.depth > 8 ? arrayReader : canvasReader)(picture);
  readers.set(picture, reader);
  const values = await reader.then(
    (read) => read(x, y).map((value, i) => `${NAMES[picture.channels][i]} ${Number(value.toPrecision(6))}`),
    () => ["value unknown"],
  );
  return `${x}, ${y} · ${values.join(" ")}`;
}

async function show() {
  const mine = ++turn;
  const point = pointer ?? (frame.matches(":focus-visible") ? middle() : undefined);
  const text = point ? await describe(point) : "";
  if (mine === turn) readout.textContent = text;
}

/** @param {Point | undefined} point */
function pointAt(point) {
  pointer = point;
  show();
}

/** Names the pictures to read from. @param {Picture | undefined} before @param {Picture | undefined} after */
export function probe(before, after) {
  sides = { before, after };
  show();
}

frame.addEventListener("pointermove", (event) => pointAt(inFrame(event)));
frame.addEventListener("pointerdown", (event) => pointAt(inFrame(event)));
// A finger leaves as it lifts, before its owner has read the value.
frame.addEventListener("pointerleave", (event) => event.pointerType !== "touch" && pointAt(undefined));
for (const type of ["focus", "keydown"]) frame.addEventListener(type, () => pointAt(undefined));
for (const type of ["blur", "viewchange"]) frame.addEventListener(type, show);
