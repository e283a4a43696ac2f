// The divider between before and after.
/** @import { State } from "./state.js" */
import { find } from "./dom.js";
import { clamp, onArrows, onDrag } from "./gestures.js";
import { state } from "./state.js";

const frame = find("frame", HTMLElement);
const divider = find("divider", HTMLElement);
let percent = 0;

/** @param {number} next */
function moveTo(next) {
  percent = clamp(next, 0, 100);
  frame.style.setProperty("--split", `${percent}%`);
  frame.classList.toggle("undivided", percent === 0);
  divider.ariaValueNow = String(Math.round(percent));
}

/** @param {number} x In the frame. */
export const isBefore = (x) => x < (frame.clientWidth * percent) / 100;

/** @param {State} from */
function redactions({ draft }) {
  return draft.steps
    .flatMap((step) => (step.op && step.op.name === "redact" ? Object.values(step.values) : []))
    .join();
}

/** Under "before", a redaction would look as if it had failed. @param {State} old */
export function showDivider(old) {
  if (redactions(state) && redactions(state) !== redactions(old)) moveTo(0);
}

onDrag(divider, () => {
  const start = percent;
  return ({ x }) => moveTo(start + (100 * x) / frame.clientWidth);
});
onArrows(divider, ({ x, y }, isLarge) => moveTo(percent + (x - y) * (isLarge ? 10 : 2)));
divider.addEventListener("keydown", (event) => {
  if (event.key !== "Home" && event.key !== "End") return;
  event.preventDefault();
  moveTo(event.key === "Home" ? 0 : 100);
});
moveTo(40);
