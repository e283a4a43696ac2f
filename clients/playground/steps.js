// The list of steps: adding, moving and removing their cards.
/** @import { Op } from "../js/filterd.js" */
/** @import { Step } from "./pipeline.js" */
/** @import { State } from "./state.js" */
import { stepCard } from "./card.js";
import { openCatalogue } from "./catalogue.js";
import { find, iconButton, onceOnly } from "./dom.js";
import { SHAPES } from "./shapes.js";
import { startStep } from "./starting.js";
import { edit, state, stepNames, update } from "./state.js";

const list = find("steps", HTMLOListElement);
const addButton = find("add", HTMLButtonElement);
/** @type {ReturnType<typeof stepCard>[]} */
let cards = [];

/**
 * Keeps the keyboard's place when the cards are made afresh.
 * @param {number} index @param {string} selector
 */
function focusIn(index, selector) {
  const card = list.children[index];
  const target =
    card?.querySelector(`${selector}:enabled`) ?? card?.querySelector("button:enabled") ?? addButton;
  /** @type {HTMLElement} */ (target).focus();
}

/** @param {Op} op */
function add(op) {
  const { steps } = state.draft;
  edit({ steps: [...steps, startStep(op)] });
  if (SHAPES[op.name]?.region) update({ placing: steps.length });
  focusIn(steps.length, ".field :is(input, textarea, select, button):not([hidden])");
}

/** @param {number} from @param {number} to */
function move(from, to) {
  const steps = [...state.draft.steps];
  steps.splice(to, 0, ...steps.splice(from, 1));
  edit({ steps });
  focusIn(to, to < from ? ".up" : ".down");
}

/** @param {number} index */
function remove(index) {
  edit({ steps: state.draft.steps.filter((_, i) => i !== index) });
  focusIn(index, ".close");
}

/** @param {Step} step @param {number} index @param {Step[]} steps */
function makeCard(step, index, steps) {
  const name = step.op?.name ?? "unknown";
  const up = iconButton(
    "up",
    `Move ${name} up`,
    onceOnly(() => move(index, index - 1)),
  );
  const down = iconButton(
    "down",
    `Move ${name} down`,
    onceOnly(() => move(index, index + 1)),
  );
  up.disabled = index === 0;
  down.disabled = index === steps.length - 1;
  return stepCard(step, index, [
    up,
    down,
    iconButton(
      "close",
      `Remove ${name}`,
      onceOnly(() => remove(index)),
    ),
  ]);
}

addButton.onclick = onceOnly(() => state.catalogue && openCatalogue(state.catalogue.ops, add));

/** @param {State} old */
export function showSteps(old) {
  if (stepNames(state.draft) !== stepNames(old.draft)) {
    cards = state.draft.steps.map(makeCard);
    list.replaceChildren(...cards.map((card) => card.element));
  }
  for (const card of cards) card.show();
}
