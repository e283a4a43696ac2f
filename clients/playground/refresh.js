// Brings the state's answers up to date with its draft: the result first, then what only helps to judge it.
/** @import { Catalogue } from "./pipeline.js" */
/** @import { Draft } from "./state.js" */
import { readAddress } from "./address.js";
import { geometryOf, queryOf } from "./pipeline.js";
import { measuresInPixels } from "./ranges.js";
import { describeFailure, fetchCatalogue, Questions } from "./server.js";
import { suitNewStep } from "./starting.js";
import { currentResult, draftWith, state, update } from "./state.js";
import { firstMistake } from "./values.js";

const OVERDUE_MS = 8000;

/** The options that say how to read the file, which every route takes. @param {Draft} draft */
function reading({ options }) {
  return Object.fromEntries(
    ["depth", "range", "raw", "axes", "page"].map((name) => [name, options[name] || undefined]),
  );
}

/** The original is shown at 8 bits, where every step of geometry works. @param {Draft} draft */
function readingOriginal(draft) {
  return { ...reading(draft), depth: undefined };
}

/** @param {Questions} ask @param {Draft} draft @param {Catalogue} catalogue */
async function fetchResult(ask, draft, catalogue) {
  const after = await ask.picture("after", draft.steps, queryOf(draft, catalogue));
  const geometry = geometryOf(draft.steps, after.found);
  const before = await ask.picture("before", geometry, readingOriginal(draft));
  const isAligned = geometry.some(({ op }) => op?.family !== "names");
  update({ shown: { draft, before, after, isAligned }, failure: undefined });
}

/**
 * While a step or a field is at fault, the image without any steps helps to mend it. Its draft is not the
 * state's, so it shows as out of date.
 * @param {Questions} ask @param {Draft} draft
 */
async function fetchBare(ask, draft) {
  const before = await ask.picture("before", [], readingOriginal(draft));
  const after = await ask.picture("after", [], readingOriginal(draft));
  update({ shown: { draft: { ...draft, steps: [] }, before, after, isAligned: false } });
}

/** @param {Questions} ask @param {Draft} draft @param {number} index */
async function fetchBackdrop(ask, draft, index) {
  const picture = await ask.picture("backdrop", draft.steps.slice(0, index), reading(draft));
  update({ backdrop: { draft, index, picture } });
}

/** @param {Questions} ask @param {Draft} draft */
async function fetchInputSizes(ask, draft) {
  const inputSizes = [];
  for (const [index, step] of draft.steps.entries()) {
    const earlier = geometryOf(draft.steps.slice(0, index), currentResult()?.found);
    const isNeeded = step.op?.params.some(measuresInPixels);
    // If an earlier step is at fault, the result has said so, and this one's sliders keep their usual range.
    inputSizes.push(
      isNeeded ? await ask.stats(earlier, readingOriginal(draft)).catch(() => undefined) : undefined,
    );
  }
  if (draft === state.draft) update({ inputSizes });
}

/**
 * A failure here takes nothing from the result.
 * @param {Questions} ask @param {Draft} draft @param {AbortSignal} signal
 */
async function fetchMeasures(ask, draft, signal) {
  const minArea = state.minBlobArea;
  /** @type {NonNullable<typeof state.measures>} */
  const measures = { draft };
  try {
    measures.stats = await ask.stats(draft.steps, reading(draft));
    if (minArea !== undefined)
      measures.blobs = await ask.blobs(draft.steps, { ...reading(draft), minArea: minArea || undefined });
  } catch (error) {
    measures.message = describeFailure(error, draft).message;
  }
  if (!signal.aborted) update({ measures });
}

/** @param {Draft} draft @param {Catalogue} catalogue @param {AbortSignal} signal */
async function fetchAll(draft, catalogue, signal) {
  const ask = new Questions(draft, signal);
  // If an earlier step is at fault, the result will say so, and the new step goes on waiting.
  const suited = await suitNewStep(ask, draft, reading(draft)).catch(() => undefined);
  if (draft !== state.draft) return;
  if (suited) return update({ draft: draftWith(suited) });

  const mistake = firstMistake(draft, catalogue);
  if (mistake) update({ failure: { ...mistake, kind: "typing", draft } });
  else await reporting(draft, signal, () => fetchResult(ask, draft, catalogue));

  const { placing, failure } = state;
  // If the image or the server is at fault, further questions would fail in the same way.
  const isHopeless = failure?.draft === draft && !mistake && !failure.step;
  if (isHopeless || draft !== state.draft) return;
  if (placing !== undefined) await reporting(draft, signal, () => fetchBackdrop(ask, draft, placing));
  if (state.shown?.draft.image !== draft.image) await fetchBare(ask, draft);
  await fetchInputSizes(ask, draft);
  if (draft === state.draft && currentResult()) await fetchMeasures(ask, draft, signal);
}

/**
 * Runs `work`, and puts its silence or its failure in the state.
 * @param {Draft} draft @param {AbortSignal} signal @param {() => Promise<void>} work
 */
async function reporting(draft, signal, work) {
  const timer = setTimeout(() => update({ isOverdue: true }), OVERDUE_MS);
  try {
    await work();
  } catch (error) {
    const isFirst = state.failure?.draft !== draft;
    if (!signal.aborted && isFirst) update({ failure: { ...describeFailure(error, draft), draft } });
  }
  clearTimeout(timer);
  if (state.isOverdue) update({ isOverdue: false });
}

/** Never rejects. @param {AbortSignal} signal */
export function refresh(signal) {
  const { draft, catalogue } = state;
  return reporting(draft, signal, async () => {
    if (catalogue) return fetchAll(draft, catalogue, signal);
    const fetched = await fetchCatalogue(signal);
    update({ catalogue: fetched, draft: { ...state.draft, ...readAddress(fetched) }, past: [] });
  });
}
