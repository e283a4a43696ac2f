// Where steps move the picture's pixels. What only the server can know is NaN, and so is all that rests on it.
/** @import { Step } from "./pipeline.js" */
/** @import { Size } from "./state.js" */
import { clamp } from "./gestures.js";
import { formatSteps, geometryOf } from "./pipeline.js";

/**
 * @typedef {Size & { matrix: DOMMatrix }} Move The size of the result, and where each point goes in it.
 * @typedef {{ step: Step, key: string }} Link Links with the same key move the same picture alike.
 */

export const UNKNOWN_SIZE = { width: NaN, height: NaN };
/** Their moves are no matrix, but unlike those of trim they do not depend on what the picture shows. */
const FIXED_WARPS = ["perspective", "undistort"];

/** @param {number} x @param {number} y */
const shift = (x, y) => new DOMMatrix([1, 0, 0, 1, x, y]);
/** A side that is left out is 0. */
const sidesOf = (size = "") => size.split(/x/i).map(Number);

/** How far across and down a compass point lies, from 0 to 1. */
export function sharesOf(at = "") {
  return [/w$/i.test(at) ? 0 : /e$/i.test(at) ? 1 : 0.5, /^n/i.test(at) ? 0 : /^s/i.test(at) ? 1 : 0.5];
}

/** @param {Size} from @param {number} across @param {number} down @returns {Move} */
function scaled(from, across, down = across) {
  const [width, height] = [from.width * across, from.height * down].map((side) =>
    Math.max(1, Math.round(side)),
  );
  return { width, height, matrix: new DOMMatrix([width / from.width, 0, 0, height / from.height, 0, 0]) };
}

/** @type {Partial<Record<string, (values: Record<string, string>, from: Size) => Move>>} */
const MOVES = {
  crop: ({ x, y, w, h }) => ({ width: Number(w), height: Number(h), matrix: shift(-x, -y) }),
  flip: ({ dir }, { width, height }) => ({
    width,
    height,
    matrix: new DOMMatrix(/h/i.test(dir) ? [-1, 0, 0, 1, width, 0] : [1, 0, 0, -1, 0, height]),
  }),
  border({ top, right, bottom, left }, { width, height }) {
    const x = Number(left || right || top);
    return {
      width: x + width + Number(right || top),
      height: Number(top) + height + Number(bottom || top),
      matrix: shift(x, Number(top)),
    };
  },
  centercrop({ size }, from) {
    const [w, h] = sidesOf(size);
    const [width, height] = [w || from.width, h || from.height];
    return { width, height, matrix: shift((width - from.width) / 2, (height - from.height) / 2) };
  },
  shorter: ({ side }, from) => scaled(from, Number(side) / Math.min(from.width, from.height)),
  pad({ size, at }, from) {
    const [[w, h], [across, down]] = [sidesOf(size), sharesOf(at)];
    const [width, height] = [w || from.width, h || from.height];
    const [x, y] = [(width - from.width) * across, (height - from.height) * down].map(Math.floor);
    return { width, height, matrix: shift(x, y) };
  },
  rotate({ degrees }, from) {
    const turn = new DOMMatrix().rotate(Number(degrees));
    const [cos, sin] = [turn.a, turn.b].map(Math.abs);
    const width = Math.ceil(from.width * cos + from.height * sin - 1e-6);
    const height = Math.ceil(from.width * sin + from.height * cos - 1e-6);
    const matrix = shift(width / 2, height / 2)
      .multiply(turn)
      .translate(-from.width / 2, -from.height / 2);
    return { width, height, matrix };
  },
  resize({ size }, from) {
    const [w, h] = sidesOf(size);
    return scaled(from, w / from.width || h / from.height, h / from.height || w / from.width);
  },
  fit({ size, enlarge }, from) {
    const [w, h] = sidesOf(size).map((side) => side || Infinity);
    return scaled(from, Math.min(w / from.width, h / from.height, /yes/i.test(enlarge) ? Infinity : 1));
  },
  cover({ size, at, fx, fy, enlarge }, from) {
    const box = sidesOf(size);
    const needed = Math.max(box[0] / from.width, box[1] / from.height);
    const factor = /no/i.test(enlarge) ? Math.min(needed, 1) : needed;
    const [width, height] = box.map((side) => Math.round((side * factor) / needed));
    /** @param {number} whole @param {number} kept @param {string} focus @param {number} share */
    const cut = (whole, kept, focus, share) =>
      focus ? clamp(Number(focus) * whole - kept / 2, 0, whole - kept) : (whole - kept) * share;
    const [across, down] = sharesOf(at);
    const [x, y] = [cut(from.width * factor, width, fx, across), cut(from.height * factor, height, fy, down)];
    return { width, height, matrix: shift(-x, -y).scale(factor) };
  },
};

/** The steps that moved the pixels of the image that `steps` end with. @param {Step[]} steps */
function lineage(steps) {
  /** @type {Link[]} */
  let links = [];
  const named = new Map([["image", links]]);
  for (const [index, step] of steps.entries()) {
    const name = step.op?.name ?? "";
    const isFixed = name in MOVES || FIXED_WARPS.includes(name);
    const link = { step, key: formatSteps(steps.slice(isFixed ? index : 0, index + 1)) };
    if (step.op && name === "as") named.set(step.values.name, links);
    else if (step.op && name === "from")
      links = named.get(step.values.name) ?? [{ step, key: formatSteps([step]) }];
    else if (!step.op || name === "align" || geometryOf([step]).length) links = [...links, link];
  }
  return links;
}

/** @param {Link[]} links @param {Size} size @returns {Move} */
function walk(links, size) {
  return links.reduce(
    (sofar, { step }) => {
      const move = step.op && MOVES[step.op.name]?.(step.values, sofar);
      return move
        ? { ...move, matrix: move.matrix.multiply(sofar.matrix) }
        : { ...UNKNOWN_SIZE, matrix: shift(NaN, NaN) };
    },
    { ...size, matrix: shift(0, 0) },
  );
}

/**
 * Takes a point of what one list of steps makes to the same part of what another makes, if that can be known.
 * @param {Step[]} fromSteps @param {Step[]} toSteps @param {Size} source The image's size.
 */
export function mappingBetween(fromSteps, toSteps, source) {
  const [from, to] = [fromSteps, toSteps].map(lineage);
  let shared = 0;
  while (shared < from.length && from[shared].key === to[shared]?.key) shared++;
  const size = walk(from.slice(0, shared), source);
  const matrix = walk(to.slice(shared), size).matrix.multiply(
    walk(from.slice(shared), size).matrix.inverse(),
  );
  return matrix.toFloat64Array().every(Number.isFinite) ? matrix : undefined;
}
