// The values with which a new step starts, chosen to suit the picture that it sees.
/** @import { Op, Stats } from "../js/filterd.js" */
/** @import { KnownStep } from "./pipeline.js" */
/** @import { Questions, Query } from "./server.js" */
/** @import { Draft } from "./state.js" */
import { makeStandIn, withPart } from "./files.js";
import { levelsOf } from "./measures.js";
import { namesBefore, newStep, withValues } from "./pipeline.js";
import { unanchored } from "./regions.js";
import { SHAPES } from "./shapes.js";
import { state } from "./state.js";
import { visiblePart } from "./viewport.js";

/** @param {number} length */
const whole = (length) => Math.max(1, Math.round(length));
/** @param {number} factor @returns {(seen: Stats) => { size: string }} */
const box =
  (factor) =>
  ({ width, height }) => ({ size: `${whole(width * factor)}x${whole(height * factor)}` });
/** @param {Stats} seen @param {number} share */
const ofShorterSide = ({ width, height }, share) => whole(Math.min(width, height) * share);

/** @type {Partial<Record<string, (seen: Stats) => Record<string, string | number>>>} */
const STARTS = {
  resize: ({ width }) => ({ size: `${whole(width / 2)}x` }),
  fit: box(0.5),
  pad: box(1.2),
  centercrop: box(0.5),
  shorter: (seen) => ({ side: ofShorterSide(seen, 0.5) }),
  cover: (seen) => ({ size: `${ofShorterSide(seen, 0.5)}x${ofShorterSide(seen, 0.5)}` }),
  border: (seen) => ({ top: ofShorterSide(seen, 0.04) }),
  round: (seen) => ({ radius: ofShorterSide(seen, 0.1) }),
  pixelate: (seen) => ({ size: Math.max(4, ofShorterSide(seen, 0.02)) }),
  overlay: (seen) => ({ scale: 0.25, margin: ofShorterSide(seen, 0.02) }),
  text: (seen) => ({ size: ofShorterSide(seen, 0.125), color: levelsOf(seen).mean < 128 ? "fff" : "000" }),
  undistort({ width, height }) {
    const focus = Math.max(width, height);
    return { fx: focus, fy: focus, cx: (width - 1) / 2, cy: (height - 1) / 2, k1: -0.2 };
  },
  /** @returns {Record<string, number>} */
  window(seen) {
    const { min, max } = levelsOf(seen);
    return min < max ? { low: min, high: max } : {};
  },
};

/**
 * The step that makes a second image from the first, for the steps that need one of its size.
 * @type {Partial<Record<string, string>>}
 */
const STAND_INS = { absdiff: "blur:8", subtract: "blur:8", divide: "blur:40", mask: "threshold:otsu" };

/** The values of steps that wait to be suited. An edit replaces them, and so ends the wait. */
const unsuited = new WeakSet();

/** @param {Op} op @param {Stats} seen */
function startingValues({ name }, seen) {
  const shape = SHAPES[name];
  if (shape?.region) return shape.write(shape.region.start(visiblePart(seen)), seen);
  const values = Object.entries(STARTS[name]?.(seen) ?? {});
  return Object.fromEntries(values.map(([key, value]) => [key, String(value)]));
}

/** A new last step. If what it will see is not known yet, `suitNewStep` finishes it. @param {Op} op */
export function startStep(op) {
  const { draft, measures } = state;
  const step = newStep(op);
  const seen = measures?.draft === draft ? measures.stats : undefined;
  const names = namesBefore(draft.steps, draft.steps.length).slice(1);
  if (op.name === "as" && names.length) step.values.name += names.length + 1;
  else if ((op.name in STAND_INS || op.name === "from") && names.length)
    step.values[op.params[0].name] = names[names.length - 1];
  else if (seen && !(op.name in STAND_INS)) Object.assign(step.values, startingValues(op, seen));
  else if (op.name in STARTS || op.name in STAND_INS || SHAPES[op.name]?.region) unsuited.add(step.values);
  return step;
}

/**
 * What suits the first step that still waits, if there is one.
 * @param {Questions} ask @param {Draft} draft @param {Query} reading @returns {Promise<Partial<Draft> | undefined>}
 */
export async function suitNewStep(ask, draft, reading) {
  const index = draft.steps.findIndex((step) => step.op && unsuited.has(step.values));
  if (index < 0) return undefined;
  const { op } = /** @type {KnownStep} */ (draft.steps[index]);
  const earlier = draft.steps.slice(0, index);
  const text = STAND_INS[op.name];
  if (text) {
    const { blob } = await ask.picture("stand-in", [...earlier, { text }], reading);
    return withPart(draft, index, op.params[0], makeStandIn(blob, text));
  }
  const steps = withValues(draft.steps, index, startingValues(op, await ask.stats(earlier, reading)));
  return { steps: steps.map((step, i) => (i === index ? unanchored(step) : step)) };
}
