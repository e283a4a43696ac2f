// Keeps each placed region on its part of the picture while the steps before it change.
/** @import { KnownStep, Step } from "./pipeline.js" */
/** @import { Size } from "./state.js" */
import { mappingBetween } from "./mapping.js";
import { SHAPES } from "./shapes.js";

/**
 * How the user last placed a region. Its numbers are always worked out from here, so rounding never adds up,
 * and a region that was lost comes back when the earlier steps do.
 * @typedef {object} Anchor
 * @property {Record<string, string>} placed
 * @property {Step[]} [earlier] The steps that were before it, if they are known.
 * @property {Record<string, string>} given Its latest numbers; any others come from the user.
 * @property {boolean} isLost
 *
 * @typedef {KnownStep & { anchor?: Anchor }} Region
 */

export const PLACE_AGAIN = "An earlier step has moved the picture under this region. Place it again.";

/** @param {Step} step */
export const isLost = (step) => /** @type {Region} */ (step).anchor?.isLost ?? false;

/** @param {KnownStep} step */
function numbersOf({ op, values }) {
  return Object.fromEntries((SHAPES[op.name]?.region?.names ?? []).map((name) => [name, values[name] ?? ""]));
}

/** The step, taken to be where it belongs. @param {Step} step @returns {Step} */
export const unanchored = (step) => (step.op ? { op: step.op, values: step.values } : step);

/** The step, taken to be out of place until it is placed again. @param {KnownStep} step @returns {Region} */
export function asLost(step) {
  return { ...step, anchor: { placed: numbersOf(step), given: numbersOf(step), isLost: true } };
}

/** @param {Region} step @param {Step[]} earlier @param {Size} source @returns {Region} */
function follow(step, earlier, source) {
  const shape = SHAPES[step.op.name];
  if (!shape?.region) return step;
  const { anchor } = step;
  const numbers = numbersOf(step);
  if (!anchor || JSON.stringify(numbers) !== JSON.stringify(anchor.given))
    return {
      ...step,
      anchor: { placed: numbers, earlier: earlier.map(unanchored), given: numbers, isLost: false },
    };

  const matrix = anchor.earlier && mappingBetween(anchor.earlier, earlier, source);
  if (!matrix) return { ...step, anchor: { ...anchor, isLost: true } };
  const given = matrix.isIdentity
    ? anchor.placed
    : shape.region.around(shape.read(anchor.placed, source).map((point) => matrix.transformPoint(point)));
  return { ...step, values: { ...step.values, ...given }, anchor: { ...anchor, given, isLost: false } };
}

/** @param {Step[]} steps @param {Size} source The image's size. */
export function followRegions(steps, source) {
  /** @type {Step[]} */
  const followed = [];
  for (const step of steps) followed.push(step.op ? follow(step, followed, source) : step);
  return followed;
}

/** On another image, regions keep their present numbers. @param {Step[]} steps */
export function releaseRegions(steps) {
  return steps.map((step) => (step.op && isLost(step) ? asLost(step) : unanchored(step)));
}

/**
 * The corners of the regions after the step at `index`, on the picture that this step sees.
 * @param {Step[]} steps @param {number} index @param {Size} source
 */
export function laterRegions(steps, index, source) {
  return steps.flatMap((step, i) => {
    const shape = step.op && SHAPES[step.op.name];
    if (i <= index || !step.op || !shape?.region || isLost(step)) return [];
    const matrix = mappingBetween(steps.slice(0, i), steps.slice(0, index), source);
    return matrix ? [shape.read(step.values, source).map((point) => matrix.transformPoint(point))] : [];
  });
}
