// The result's histogram, and its blobs drawn on the picture.
/** @import { Blobs, Stats } from "../js/filterd.js" */
/** @import { State } from "./state.js" */
import { field } from "./controls.js";
import { find, setText } from "./dom.js";
import { currentResult, state, status, update } from "./state.js";

const histogram = find("histogram", SVGSVGElement);
const boxes = find("blob-boxes", SVGSVGElement);
const toggle = find("blobs", HTMLElement);
const minArea = field(
  { name: "min area", type: "int", min: 0, max: 2 ** 31 - 1, default: "1", help: "In pixels." },
  (minBlobArea) => update({ minBlobArea }),
);

find("blob-options", HTMLElement).append(minArea.element);
toggle.onclick = () => update({ minBlobArea: state.minBlobArea === undefined ? "20" : undefined });

/** Alpha is left out. @param {Stats} stats */
const colourCount = ({ channels }) => (channels > 2 ? 3 : 1);

/** Over all the colour channels. @param {Stats} stats */
export function levelsOf(stats) {
  const [min, mean, max] = [stats.min, stats.mean, stats.max].map((values) =>
    values.slice(0, colourCount(stats)),
  );
  return {
    min: Math.min(...min),
    mean: mean.reduce((sum, value) => sum + value) / mean.length,
    max: Math.max(...max),
  };
}

/** @param {Stats | undefined} stats */
function drawHistogram(stats) {
  const colours = stats ? colourCount(stats) : 1;
  const counts = stats?.histogram.slice(0, colours) ?? [];
  // By the square root, so that one tall bar does not flatten the rest.
  const tallest = Math.sqrt(Math.max(...counts.flat()));
  histogram.classList.toggle("grey", colours === 1);
  [...histogram.children].forEach((path, channel) => {
    const bars = counts[channel]?.map(
      (count) => `V${(100 - (100 * Math.sqrt(count)) / tallest).toFixed(1)}h1`,
    );
    path.setAttribute("d", bars ? `M0 100${bars.join("")}V100z` : "");
  });
  const levels = stats && levelsOf(stats);
  find("levels", HTMLElement).textContent = levels
    ? `min ${levels.min} · mean ${levels.mean.toFixed(1)} · max ${levels.max}`
    : "";
  const top = (stats?.bin_start ?? 0) + 256 * (stats?.bin_width ?? 1);
  find("top-level", HTMLElement).textContent = Number.isInteger(top) ? String(top - 1) : top.toPrecision(4);
}

/** @param {Blobs | undefined} found */
function drawBlobs(found) {
  const { width = 1, height = 1 } = currentResult() ?? {};
  const { blobs = [], count = 0 } = found ?? {};
  boxes.setAttribute("viewBox", `0 0 ${width} ${height}`);
  boxes.children[0].setAttribute(
    "d",
    blobs.map((blob) => `M${blob.x} ${blob.y}h${blob.width}v${blob.height}h${-blob.width}z`).join(""),
  );
  boxes.children[1].setAttribute("d", blobs.map(({ cx, cy }) => `M${cx + 0.5} ${cy + 0.5}h0`).join(""));
  const cut = count > blobs.length ? `; the largest ${blobs.length} are drawn` : "";
  setText(
    find("blob-count", HTMLElement),
    found ? `${count} ${count === 1 ? "region" : "regions"} of non-zero pixels${cut}` : "",
  );
}

/** @param {State} old */
export function showMeasures(old) {
  const { measures, draft, minBlobArea } = state;
  const current = measures?.draft === draft ? measures : undefined;
  toggle.ariaPressed = String(minBlobArea !== undefined);
  minArea.element.hidden = minBlobArea === undefined;
  minArea.show(minBlobArea ?? "");
  setText(find("measure-error", HTMLElement), current?.message ?? "");
  // The last histogram stays, dimmed, so that it does not blink while a slider moves.
  histogram.classList.toggle("stale", !current);
  drawHistogram(status() !== "failed" && measures?.draft.image === draft.image ? measures.stats : undefined);
  drawBlobs(minBlobArea !== undefined && minBlobArea === old.minBlobArea ? current?.blobs : undefined);
}
