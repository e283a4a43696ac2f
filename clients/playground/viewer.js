// Shows an answer: the pictures on each side of the divider, the download and the timing chart.
/** @import { Timing } from "../js/filterd.js" */
import { find, formatMs, make, offerDownload } from "./dom.js";

const viewer = find("viewer", HTMLElement);
const divider = find("divider", HTMLInputElement);
const download = find("download", HTMLAnchorElement);

divider.oninput = () => viewer.style.setProperty("--split", `${divider.value}%`);
divider.dispatchEvent(new Event("input"));

/** @param {number} bytes */
function formatBytes(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * Decodes off screen first, so that the picture changes without a flicker.
 * @param {"before" | "after"} side @param {Blob} blob @param {number} fileBytes @param {AbortSignal} signal
 */
export async function showPicture(side, blob, fileBytes, signal) {
  const picture = make("img", { id: side, src: URL.createObjectURL(blob) });
  try {
    await picture.decode();
    signal.throwIfAborted();
  } catch (error) {
    URL.revokeObjectURL(picture.src);
    throw error;
  }
  const { naturalWidth: width, naturalHeight: height } = picture;
  const old = find(side, HTMLImageElement);
  picture.alt = old.alt;
  picture.style.setProperty("--ratio", String(width / height));
  old.replaceWith(picture);
  URL.revokeObjectURL(old.src);
  find(`${side}-label`, HTMLElement).textContent = `${width}×${height} · ${formatBytes(fileBytes)}`;
}

export function clearPictures() {
  for (const side of ["before", "after"]) {
    find(side, HTMLImageElement).hidden = true;
    find(`${side}-label`, HTMLElement).textContent = "";
  }
}

/** @param {boolean} isBusy */
export function showBusy(isBusy) {
  viewer.ariaBusy = String(isBusy);
}

/** @param {Blob} blob @param {string} name @param {Timing} timing */
export function showSuccess(blob, name, timing) {
  viewer.classList.remove("failed");
  offerDownload(download, blob, name);
  showTiming(timing);
}

/** The last good picture stays, dimmed, but can no longer be taken for this pipeline's result. */
export function showFailure() {
  viewer.classList.add("failed");
  URL.revokeObjectURL(download.href);
  download.removeAttribute("href");
  download.ariaDisabled = "true";
  for (const id of ["stages", "total", "after-label"]) find(id, HTMLElement).replaceChildren();
}

/** Each bar starts where the one above it ends. @param {Timing} timing */
function showTiming(timing) {
  const isGpu = timing.backend !== "cpu";
  const stages = Object.entries({
    Queue: timing.queue_ms,
    ...(isGpu && { "To GPU": timing.h2d_ms }),
    Decode: timing.decode_ms,
    Filter: timing.filter_ms,
    Encode: timing.encode_ms,
    ...(isGpu && { "From GPU": timing.d2h_ms }),
  });
  const sum = stages.reduce((total, [, ms]) => total + ms, 0);
  let start = 0;
  const rows = stages.flatMap(([name, ms]) => {
    const fill = make("span");
    fill.style.marginLeft = `${(100 * start) / sum}%`;
    fill.style.width = `${(100 * ms) / sum}%`;
    start += ms;
    return [make("dt", {}, name), make("dd", { className: "bar" }, fill), make("dd", {}, formatMs(ms))];
  });
  find("stages", HTMLElement).replaceChildren(...rows);
  find("total", HTMLElement).textContent = formatMs(timing.total_ms);
  Object.assign(find("backend", HTMLElement), {
    textContent: timing.backend.toUpperCase(),
    title: `Decoder: ${timing.decoder}. Encoder: ${timing.encoder}.`,
  });
}
