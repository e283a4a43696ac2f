// Zoom and pan. Every layer of the frame takes its box from the same CSS variables, so they cannot drift apart.
/** @import { Point } from "./gestures.js" */
/** @import { Size } from "./state.js" */
import { find } from "./dom.js";
import { clamp, onArrows } from "./gestures.js";

const MAX_SCALE = 64;
const ZOOM_STEP = Math.SQRT2;
const PAN_STEP = 48;

const frame = find("frame", HTMLElement);
/** @type {Size} */
let size = { width: 1, height: 1 };
/** CSS pixels to each pixel of the picture; none while the picture is fitted. @type {number | undefined} */
let chosenScale;
/** The point at the frame's middle, in fractions of the picture, which stay true when a step resizes it. */
let centre = { x: 0.5, y: 0.5 };

const fitScale = () => Math.min(frame.clientWidth / size.width, frame.clientHeight / size.height);
/** At 100% a pixel of the picture is a pixel of the screen. */
const actualScale = () => 1 / devicePixelRatio;
export const scale = () => chosenScale ?? fitScale();

/** The picture's top left corner in the frame, on a pixel of the screen so that 100% is sharp. */
function corner() {
  const snap = (/** @type {number} */ length) => Math.round(length * devicePixelRatio) / devicePixelRatio;
  return {
    x: snap(frame.clientWidth / 2 - centre.x * size.width * scale()),
    y: snap(frame.clientHeight / 2 - centre.y * size.height * scale()),
  };
}

export const middle = () => ({ x: frame.clientWidth / 2, y: frame.clientHeight / 2 });

/** @param {MouseEvent} event @returns {Point} */
export function inFrame({ clientX, clientY }) {
  const { left, top } = frame.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

/** @param {Point} point In the frame. @returns {Point} */
export function inPicture(point) {
  const { x, y } = corner();
  return { x: (point.x - x) / scale(), y: (point.y - y) / scale() };
}

/** The part of a picture of this size that the frame would show. @param {Size} picture @returns {Point & Size} */
export function visiblePart({ width, height }) {
  /** @param {number} share @param {number} side @param {number} room */
  function span(share, side, room) {
    const reach = chosenScale ? room / chosenScale / 2 : side;
    const start = Math.max(0, share * side - reach);
    return [start, Math.min(side, share * side + reach) - start];
  }
  const [[x, across], [y, down]] = [
    span(centre.x, width, frame.clientWidth),
    span(centre.y, height, frame.clientHeight),
  ];
  return { x, y, width: across, height: down };
}

function draw() {
  const box = { ...corner(), width: size.width * scale(), height: size.height * scale() };
  for (const [name, length] of Object.entries(box)) frame.style.setProperty(`--${name}`, `${length}px`);
  frame.classList.toggle("magnified", scale() >= 2 * actualScale());
  find("zoom", HTMLElement).textContent = `${Math.round((100 * scale()) / actualScale())}%`;
  frame.dispatchEvent(new Event("viewchange"));
}

/** Moves the picture, at most until its edge reaches the middle. @param {number} dx @param {number} dy */
function pan(dx, dy) {
  if (chosenScale === undefined) return;
  centre = {
    x: clamp(centre.x - dx / (size.width * chosenScale), 0, 1),
    y: clamp(centre.y - dy / (size.height * chosenScale), 0, 1),
  };
  draw();
}

export function fit() {
  chosenScale = undefined;
  centre = { x: 0.5, y: 0.5 };
  draw();
}

/** @param {number} factor @param {Point} pivot The point of the frame that stays still. */
function zoom(factor, pivot = middle()) {
  const old = scale();
  const least = Math.min(fitScale(), actualScale());
  if (old * factor <= least && least === fitScale()) return fit();
  chosenScale = clamp(old * factor, least, Math.max(MAX_SCALE, fitScale()));
  const growth = chosenScale / old - 1;
  pan((middle().x - pivot.x) * growth, (middle().y - pivot.y) * growth);
}

/** @param {Size} next */
export function setPictureSize({ width, height }) {
  size = { width, height };
  draw();
}

/** @type {Record<string, () => void>} */
const COMMANDS = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: fit,
  1: () => zoom(actualScale() / scale()),
};
for (const button of find("zoom-buttons", HTMLElement).querySelectorAll("button"))
  button.onclick = COMMANDS[button.value];
frame.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey) COMMANDS[event.key]?.();
});
onArrows(frame, ({ x, y }, isFine) => {
  const step = isFine ? scale() : PAN_STEP;
  pan(-x * step, -y * step);
});

frame.addEventListener("wheel", (event) => {
  event.preventDefault();
  // A pinch on a touchpad arrives as small turns of the wheel with Ctrl held.
  const turn =
    event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30) * (event.ctrlKey ? 4 : 1);
  zoom(2 ** (-clamp(turn, -300, 300) / 300), inFrame(event));
});

/** The fingers or the mouse button that are down. @type {Map<number, Point>} */
const pointers = new Map();

/** @typedef {(from: Point) => ((to: Point) => void) | undefined} Pen Its points are in the frame. */
/** @type {Pen | undefined} */
let pen;
/** @type {ReturnType<Pen>} */
let stroke;

/** Offers each drag of one pointer, without Shift, to `next`. It pans unless that returns a follower. @param {Pen} next */
export function offerDrags(next) {
  pen = next;
}

/** Their midpoint, and how far apart they are. */
function grip() {
  const [a, b = a] = pointers.values();
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

frame.addEventListener("pointerdown", (event) => {
  if (event.button !== 0) return;
  frame.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, inFrame(event));
  stroke = pointers.size === 1 && !event.shiftKey ? pen?.(inFrame(event)) : undefined;
});
frame.addEventListener("pointermove", (event) => {
  if (!pointers.has(event.pointerId)) return;
  const from = grip();
  pointers.set(event.pointerId, inFrame(event));
  const to = grip();
  if (stroke) return stroke(to);
  pan(to.x - from.x, to.y - from.y);
  if (from.spread && to.spread) zoom(to.spread / from.spread, to);
});
for (const type of /** @type {const} */ (["pointerup", "pointercancel"]))
  frame.addEventListener(type, (event) => pointers.delete(event.pointerId));
new ResizeObserver(draw).observe(frame);
