// The range of a slider: the useful part of what a parameter allows. The box beside it takes all of it.
/** @import { Param } from "../js/filterd.js" */
/** @import { Size } from "./state.js" */

/**
 * What a step sees, as far as it is known, and the value that it last worked out for itself.
 * @typedef {Partial<Size> & { white?: number, frames?: number, found?: number | string }} Scene
 */

/**
 * The reach of each parameter that is a position or a length.
 * @type {Record<string, (size: Size) => number>}
 */
const EXTENTS = {
  x: ({ width }) => width - 1,
  y: ({ height }) => height - 1,
  w: ({ width }) => width,
  h: ({ height }) => height,
  cx: ({ width }) => width,
  cy: ({ height }) => height,
  width: ({ width }) => width,
  margin: ({ width, height }) => Math.min(width, height) >> 1,
  radius: ({ width, height }) => Math.min(width, height) >> 1,
  size: ({ width, height }) => Math.max(width, height) >> 2,
};
const LEVELS = ["low", "high", "level"];

/**
 * Parameters of these names with a small maximum are windows, which do not grow with the image.
 * @param {Param} param
 */
export function measuresInPixels({ name, type, max = 0 }) {
  return name in EXTENTS && type !== "size" && max > 1000;
}

/** @param {Param} param @param {Scene} scene @returns {[number, number]} */
export function usefulRange(param, { width, height, white, frames }) {
  const { name, type, max = 100, example, default: preset } = param;
  if (width && height && measuresInPixels(param)) return [0, EXTENTS[name]({ width, height })];
  if (white && LEVELS.includes(name) && max >= 65535) return [0, white];
  if (frames && name === "page") return [1, frames];
  const typical = Math.abs(Number(example) || Number(preset) || 0);
  // Only pixels, angles and levels have a maximum above 1000.
  const wide = type === "real" ? typical * 3 : Math.min(typical * 50, 2000);
  const reach = max > 1000 ? Math.max(wide, 360) : typical * 5 || max;
  return [type === "real" ? -reach : 0, reach];
}

/**
 * The attributes of a range input that also holds `value`.
 * @param {Param} param @param {number} value @param {Scene} scene
 */
export function sliderRange(param, value, scene) {
  const { type, min = 0, max = 100 } = param;
  const [from, to] = usefulRange(param, scene);
  const low = Math.max(min, Math.min(from, value));
  const high = Math.min(max, Math.max(to, value, low));
  const fine = high - low <= 10 ? 0.01 : high - low <= 100 ? 0.1 : 1;
  const step = type === "real" ? fine : type === "odd" ? 2 : 1;
  // A range input counts its steps from its minimum, which must therefore be round.
  const start = type === "real" ? (Math.ceil(low / step - 1e-9) * step).toFixed(2) : String(low);
  return { min: start, max: String(high), step: String(step) };
}
