// The dialog that shows the result as JPEG, WebP and AVIF side by side, with their sizes.
import { find, formatBytes, make } from "./dom.js";
import { queryOf } from "./pipeline.js";
import { describeFailure, Questions } from "./server.js";
import { edit, state, status } from "./state.js";

const FORMATS = { jpeg: "JPEG", webp: "WebP", avif: "AVIF" };

const dialog = find("comparison", HTMLDialogElement);
const opener = find("compare", HTMLButtonElement);
const figures = find("formats", HTMLElement);

/** All panes show the same part of the picture. @param {HTMLElement} leader */
function scrollWith({ scrollLeft, scrollTop }) {
  for (const pane of figures.querySelectorAll(".pane")) pane.scrollTo(scrollLeft, scrollTop);
}

/** @param {string} format @param {string} title */
function makeFigure(format, title) {
  const options = { ...state.draft.options, format };
  const size = make("span", {}, "Encoding…");
  const pane = make("div", {
    className: "pane",
    tabIndex: 0,
    role: "img",
    ariaLabel: `The result as ${title}`,
  });
  pane.onscroll = () => scrollWith(pane);
  const use = make("button", { className: "small", ariaLabel: `Use ${title}` }, "Use");
  use.onclick = () => {
    dialog.close();
    edit({ options });
  };
  figures.append(make("figure", {}, make("figcaption", {}, make("strong", {}, title), size, use), pane));
  return { options, size, pane };
}

async function compare() {
  const { draft, catalogue } = state;
  if (!catalogue || status() === "failed") return;
  const closing = new AbortController();
  dialog.onclose = () => closing.abort();
  const ask = new Questions(draft, closing.signal);
  figures.replaceChildren();
  const made = Object.entries(FORMATS).map(([format, title]) => makeFigure(format, title));
  dialog.showModal();

  let jpegBytes = 0;
  for (const { options, size, pane } of made) {
    try {
      const { blob, element, width } = await ask.picture(
        "compared",
        draft.steps,
        queryOf({ ...draft, options }, catalogue),
      );
      if (options.format === "jpeg") jpegBytes = blob.size;
      const share =
        jpegBytes && options.format !== "jpeg"
          ? ` · ${Math.round((100 * blob.size) / jpegBytes)}% of JPEG`
          : "";
      size.textContent = formatBytes(blob.size) + share;
      element.style.width = `${width / devicePixelRatio}px`;
      pane.append(element);
      if (pane === made[0].pane)
        pane.scrollTo((pane.scrollWidth - pane.clientWidth) / 2, (pane.scrollHeight - pane.clientHeight) / 2);
      scrollWith(made[0].pane);
    } catch (error) {
      size.textContent = "";
      pane.replaceWith(make("p", { className: "error" }, describeFailure(error, draft).message));
    }
  }
}

opener.onclick = compare;

export function showCompare() {
  opener.ariaDisabled = String(status() === "failed");
}
