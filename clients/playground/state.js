// The page's one state. Views draw it and ask for changes; none keeps a copy of what is asked for or shown.
/** @import { Blobs, Stats } from "../js/filterd.js" */
/** @import { Catalogue, Pipeline } from "./pipeline.js" */
/** @import { Failure, Picture } from "./server.js" */
import { UNKNOWN_SIZE } from "./mapping.js";
import { followRegions } from "./regions.js";

/**
 * A draft is all that decides the result. It is never changed, only replaced, and each answer names the draft
 * that it was made for. So an answer is current exactly when its draft is the state's own.
 * @typedef {Pipeline & { image: File, parts: Record<string, File> }} Draft
 * @typedef {{ width: number, height: number }} Size
 * @typedef {{ draft: Draft, before: Picture, after: Picture, isAligned: boolean }} Shown
 *
 * @typedef {object} State
 * @property {Draft} draft
 * @property {Draft[]} past
 * @property {Draft[]} future
 * @property {string} token
 * @property {number} attempt Counts the user's requests to try again.
 * @property {number} [placing] The index of the step whose shape is being dragged on the picture.
 * @property {string} [minBlobArea] As typed; absent while blobs are not wanted.
 * @property {Catalogue} [catalogue]
 * @property {Shown} [shown] The last result that arrived.
 * @property {Failure & { draft: Draft }} [failure]
 * @property {boolean} [isOverdue] The server has been silent for longer than a person expects.
 * @property {{ draft: Draft, index: number, picture: Picture }} [backdrop] What the step being placed sees.
 * @property {(Size | undefined)[]} inputSizes For each step that measures in pixels, the size that it sees.
 * @property {{ draft: Draft, stats?: Stats, blobs?: Blobs, message?: string }} [measures]
 */

const MAX_UNDO = 100;

/** @type {Readonly<State>} */
export const state = {
  draft: { image: new File([], ""), parts: {}, steps: [], options: {} },
  past: [],
  future: [],
  token: "",
  attempt: 0,
  inputSizes: [],
};

/** @type {((old: State) => void)[]} */
const watchers = [];
let isInGesture = false;

/** @param {(old: State) => void} watcher Called after each change, with the state as it was. */
export function watch(watcher) {
  watchers.push(watcher);
}

/** @param {Partial<State>} changes */
export function update(changes) {
  const old = { ...state };
  Object.assign(state, changes);
  // The index would now mean another step.
  if (stepNames(state.draft) !== stepNames(old.draft)) Object.assign(state, { placing: changes.placing });
  for (const watcher of watchers) watcher(old);
}

/** @param {Draft} draft */
export function stepNames(draft) {
  return draft.steps.map((step) => step.op?.name ?? "unknown").join();
}

/** The result, if it is that of the present image, steps and options. Nothing else may be saved. */
export function currentResult() {
  return state.shown?.draft === state.draft ? state.shown.after : undefined;
}

export function currentFailure() {
  return state.failure?.draft === state.draft ? state.failure : undefined;
}

export function status() {
  return currentResult() ? "current" : currentFailure() ? "failed" : "pending";
}

/** One change for Undo. @param {Partial<Draft>} changes */
export function edit(changes) {
  endGesture();
  adjust(changes);
  endGesture();
}

/**
 * Part of a gesture, such as a drag or the typing of a number, that Undo takes as one.
 * @param {Partial<Draft>} changes
 */
export function adjust(changes) {
  const past = isInGesture ? state.past : [...state.past, state.draft].slice(-MAX_UNDO);
  isInGesture = true;
  update({ draft: draftWith(changes), past, future: [] });
}

/** The size of the image before any step, as far as it is known. @returns {Size} */
export function sourceSize() {
  return state.shown?.draft.image === state.draft.image ? state.shown.after.source : UNKNOWN_SIZE;
}

/** @param {Partial<Draft>} changes @returns {Draft} */
export function draftWith(changes) {
  const draft = { ...state.draft, ...changes };
  return { ...draft, steps: followRegions(draft.steps, sourceSize()) };
}

export function endGesture() {
  isInGesture = false;
}

export function undo() {
  const { draft, past, future } = state;
  endGesture();
  if (past.length) update({ draft: past.at(-1), past: past.slice(0, -1), future: [draft, ...future] });
}

export function redo() {
  const { draft, past, future } = state;
  endGesture();
  if (future.length) update({ draft: future[0], past: [...past, draft], future: future.slice(1) });
}

export function tryAgain() {
  update({ attempt: state.attempt + 1, failure: undefined });
}
