// The steps that can be placed on the picture, each as points that turn into its values and back.
/** @import { Point } from "./gestures.js" */
/** @import { Size } from "./state.js" */
import { clamp } from "./gestures.js";
import { sharesOf } from "./mapping.js";

/**
 * Points are in pixels of the picture, from its top left corner.
 * @typedef {object} Shape
 * @property {string[]} handles The name of each point.
 * @property {(values: Record<string, string>, size: Size) => Point[]} read
 * @property {(points: Point[], size: Size) => Record<string, string>} write
 * @property {RegionRules} [region] For a step that means nothing until it is placed.
 * @property {boolean} [isUpright] Each corner pulls its neighbours along.
 *
 * @typedef {object} RegionRules
 * @property {string[]} names The parameters that place it.
 * @property {(view: Point & Size) => Point[]} start Where it begins, in the part of the picture that is in view.
 * @property {(points: Point[]) => Record<string, string>} around Values that leave out none of the points.
 */

const CORNERS = ["Top left corner", "Top right corner", "Bottom right corner", "Bottom left corner"];

/** @param {number} x @param {number} y @param {number} w @param {number} h */
function cornersOf(x, y, w, h) {
  return [
    { x, y },
    { x: x + w, y },
    { x: x + w, y: y + h },
    { x, y: y + h },
  ];
}

/** @param {number} share Of each side, to leave clear. @returns {RegionRules["start"]} */
function inset(share) {
  return ({ x, y, width, height }) =>
    cornersOf(x + width * share, y + height * share, width * (1 - 2 * share), height * (1 - 2 * share));
}

/** @param {string | undefined} text */
const number = (text) => Number(text) || 0;

/**
 * The start and length, in whole pixels, of what covers `places`.
 * @param {number[]} places @param {number} limit
 */
function span(places, limit) {
  const start = clamp(Math.round(Math.min(...places)), 0, limit - 1);
  const end = clamp(Math.round(Math.max(...places)), start + 1, limit);
  return [String(start), String(end - start)];
}

/** The same, rounded outwards by all but the error of arithmetic, and not clipped. @param {number[]} places */
function wideSpan(places) {
  const start = Math.floor(Math.min(...places) + 1e-6);
  return [String(start), String(Math.ceil(Math.max(...places) - 1e-6) - start)];
}

/** @type {Shape} */
const rectangle = {
  handles: CORNERS,
  isUpright: true,
  region: {
    names: ["x", "y", "w", "h"],
    start: inset(1 / 4),
    around(points) {
      const [x, w] = wideSpan(points.map((point) => point.x));
      const [y, h] = wideSpan(points.map((point) => point.y));
      return { x, y, w, h };
    },
  },
  read: ({ x, y, w, h }) => cornersOf(number(x), number(y), number(w), number(h)),
  write(points, { width, height }) {
    const [x, w] = span(
      points.map((point) => point.x),
      width,
    );
    const [y, h] = span(
      points.map((point) => point.y),
      height,
    );
    return { x, y, w, h };
  },
};

/** Its numbers name pixels, whose middles are half a pixel in. @type {Shape} */
const quadrilateral = {
  handles: CORNERS,
  region: {
    names: ["corners"],
    start: inset(1 / 8),
    around: (points) => ({ corners: points.flatMap(({ x, y }) => [x, y].map(Math.floor)).join() }),
  },
  read({ corners = "" }) {
    const numbers = corners.split(",");
    return CORNERS.map((_, i) => ({ x: number(numbers[2 * i]) + 0.5, y: number(numbers[2 * i + 1]) + 0.5 }));
  },
  write: (points, { width, height }) => ({
    corners: points
      .flatMap(({ x, y }) => [clamp(Math.floor(x), 0, width - 1), clamp(Math.floor(y), 0, height - 1)])
      .join(),
  }),
};

/** @type {Shape} */
const focalPoint = {
  handles: ["Focal point"],
  read({ at, fx, fy }, { width, height }) {
    // Without numbers, the point is where `at` puts it.
    const [across, down] = sharesOf(at);
    return [{ x: (fx ? number(fx) : across) * width, y: (fy ? number(fy) : down) * height }];
  },
  // Five places tell apart the pixels of the widest picture.
  write: ([{ x, y }], { width, height }) => ({
    at: "",
    fx: String(Number((x / width).toFixed(5))),
    fy: String(Number((y / height).toFixed(5))),
  }),
};

/** @type {Partial<Record<string, Shape>>} */
export const SHAPES = { crop: rectangle, redact: rectangle, perspective: quadrilateral, cover: focalPoint };

/**
 * Moves one point, or with no `index` all of them, no further than the picture's edge.
 * @param {Shape} shape @param {Point[]} points @param {number | undefined} index
 * @param {Point} by @param {Size} size
 */
export function moved(shape, points, index, by, { width, height }) {
  const moving = index === undefined ? points : [points[index]];
  const [xs, ys] = [moving.map(({ x }) => x), moving.map(({ y }) => y)];
  const dx = clamp(by.x, -Math.min(...xs), width - Math.max(...xs));
  const dy = clamp(by.y, -Math.min(...ys), height - Math.max(...ys));
  const result = points.map((point) =>
    moving.includes(point) ? { x: point.x + dx, y: point.y + dy } : point,
  );
  return shape.isUpright && index !== undefined ? [result[index], result[(index + 2) % 4]] : result;
}
