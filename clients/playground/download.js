// The Download buttons. A press while the result is pending saves it on arrival, unless the draft changes first.
/** @import { Draft } from "./state.js" */
import { find, onceOnly, setText } from "./dom.js";
import { resultName, saveFile } from "./files.js";
import { currentResult, state, status } from "./state.js";

const buttons = ["download", "download-output"].map((id) => find(id, HTMLButtonElement));
/** @type {Draft | undefined} */
let wanted;

for (const button of buttons)
  button.onclick = onceOnly(() => {
    wanted = state.draft;
    showDownload();
  });

export function showDownload() {
  const result = currentResult();
  if (result && wanted === state.draft) saveFile(result.blob, resultName(state.draft.image, result.format));
  if (status() !== "pending" || wanted !== state.draft) wanted = undefined;
  for (const button of buttons) {
    button.ariaDisabled = String(status() === "failed");
    setText(/** @type {HTMLElement} */ (button.lastElementChild), wanted ? "Waiting…" : "Download");
  }
}
