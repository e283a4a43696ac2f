// The outline and handles with which a step is placed on the picture that it sees.
/** @import { Point } from "./gestures.js" */
/** @import { KnownStep } from "./pipeline.js" */
/** @import { Shape } from "./shapes.js" */
/** @import { Size } from "./state.js" */
import { find, make } from "./dom.js";
import { onArrows, onDrag } from "./gestures.js";
import { formatSteps, withValues } from "./pipeline.js";
import { isLost, laterRegions, unanchored } from "./regions.js";
import { moved, SHAPES } from "./shapes.js";
import { adjust, edit, sourceSize, state, update } from "./state.js";
import { inPicture, offerDrags, scale } from "./viewport.js";

/** In CSS pixels. Less is a click, or the first finger of a pinch. */
const LEAST_STROKE = 6;
const handles = find("handles", HTMLElement);
const outline = find("outline", SVGSVGElement);
/** The shape that `handles` was filled for. @type {Shape | undefined} */
let drawn;

/** What the step being placed sees, from its arrival until something before that step changes. */
export function currentBackdrop() {
  const { backdrop, placing, draft } = state;
  if (!backdrop || backdrop.index !== placing) return undefined;
  const [then, now] = [backdrop.draft, draft].map(({ steps }) => formatSteps(steps.slice(0, placing)));
  const isSameInput = /** @type {const} */ (["image", "parts", "options"]).every(
    (key) => backdrop.draft[key] === draft[key],
  );
  return isSameInput && then === now ? backdrop.picture : undefined;
}

const placedStep = () => /** @type {KnownStep} */ (state.draft.steps[state.placing ?? 0]);

/**
 * Returns a function that moves a point, or the whole shape, from where it is now.
 * @param {Shape} shape @param {number} [index]
 */
function grab(shape, index) {
  const size = currentBackdrop();
  const points = size ? shape.read(placedStep().values, size) : [];
  return (/** @type {Point} */ by) => {
    if (size) placeAt(shape, moved(shape, points, index, by, size), size);
  };
}

/** @param {Shape} shape @param {Point[]} points @param {Size} size The backdrop on which the drag began. */
function placeAt(shape, points, size) {
  if (size === currentBackdrop())
    adjust({ steps: withValues(state.draft.steps, state.placing ?? 0, shape.write(points, size)) });
}

// A drag outside a rectangle draws it anew.
offerDrags((from) => {
  const [shape, size, start] = [drawn, currentBackdrop(), inPicture(from)];
  if (!shape?.isUpright || !size) return undefined;
  let hasBegun = false;
  return (to) => {
    hasBegun ||= Math.hypot(to.x - from.x, to.y - from.y) >= LEAST_STROKE;
    if (hasBegun) placeAt(shape, [start, inPicture(to)], size);
  };
});

/** @param {Shape} shape @param {string} ariaLabel @param {number} [index] */
function makeHandle(shape, ariaLabel, index) {
  const handle = make("button", {
    className: index === undefined ? "whole" : "handle",
    ariaLabel,
    title: ariaLabel,
  });
  onDrag(handle, () => {
    const move = grab(shape, index);
    return ({ x, y }) => move({ x: Math.round(x / scale()), y: Math.round(y / scale()) });
  });
  onArrows(handle, ({ x, y }, isLarge) => grab(shape, index)(isLarge ? { x: 10 * x, y: 10 * y } : { x, y }));
  return handle;
}

/** @param {Shape} shape */
function makeHandles(shape) {
  const whole = shape.handles.length > 1 ? [makeHandle(shape, "Whole region")] : [];
  return [...whole, ...shape.handles.map((name, index) => makeHandle(shape, name, index))];
}

/** @param {string} selector @param {number} index @param {Point} from @param {Point} to @param {Size} size */
function position(selector, index, from, to, { width, height }) {
  const element = /** @type {HTMLElement | undefined} */ (handles.querySelectorAll(selector)[index]);
  const sides = [from.y / height, 1 - to.x / width, 1 - to.y / height, from.x / width];
  element?.style.setProperty("inset", sides.map((side) => `${100 * side}%`).join(" "));
}

/** @param {Point[]} points */
const pathOf = (points) => `M${points.map(({ x, y }) => `${x} ${y}`).join("L")}z`;

/** @param {Size | undefined} size The backdrop's, if a step is being placed. */
export function showPlacement(size) {
  const shape = size && SHAPES[placedStep().op.name];
  if (shape !== drawn) handles.replaceChildren(...(shape ? makeHandles(shape) : []));
  drawn = shape;
  if (!shape || !size) return;

  const points = shape.read(placedStep().values, size);
  /** @param {(...values: number[]) => number} pick */
  const extreme = (pick) => ({ x: pick(...points.map(({ x }) => x)), y: pick(...points.map(({ y }) => y)) });
  points.forEach((point, index) => position(".handle", index, point, point, size));
  const [low, high] = [Math.min, Math.max].map(extreme);
  position(".whole", 0, low, high, size);
  handles.classList.toggle("upright", shape.isUpright === true);
  handles.style.setProperty("--across", String((high.x - low.x) / size.width));
  handles.style.setProperty("--down", String((high.y - low.y) / size.height));

  // The shade covers what the step will take away: the inside for redact, else the outside.
  const region = points.length > 1 ? pathOf(points) : "";
  const surround = region && placedStep().op.name !== "redact" ? `M0 0H${size.width}V${size.height}H0z` : "";
  outline.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  outline.children[0].setAttribute("d", surround + region);
  outline.children[1].setAttribute("d", region);
  const later = laterRegions(state.draft.steps, state.placing ?? 0, sourceSize());
  outline.children[2].setAttribute("d", later.map(pathOf).join(""));
}

function finish() {
  find("frame", HTMLElement).focus(); // The handles and Done are about to go.
  update({ placing: undefined });
}

// Done, unlike Esc, also says that a lost region is right where it lies.
find("done", HTMLElement).onclick = () => {
  const placed = placedStep();
  if (isLost(placed))
    edit({ steps: state.draft.steps.map((step) => (step === placed ? unanchored(step) : step)) });
  finish();
};
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && state.placing !== undefined && !document.querySelector("dialog[open]"))
    finish();
});
