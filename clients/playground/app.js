// Starts the playground: each change of the state is drawn by every view, and may call for new answers.
import { readAddress, writeAddress } from "./address.js";
import { showCode } from "./code.js";
import { showCompare } from "./compare.js";
import { showDivider } from "./divider.js";
import { find } from "./dom.js";
import { showDownload } from "./download.js";
import { acceptImages } from "./intake.js";
import { followChanges } from "./latest.js";
import { showMeasures } from "./measures.js";
import { showNotice } from "./notice.js";
import { showOptions } from "./options.js";
import { refresh } from "./refresh.js";
import { drawSample } from "./sample.js";
import { chooseImage, showSource } from "./source.js";
import { edit, endGesture, state, update, watch } from "./state.js";
import { showSteps } from "./steps.js";
import { restoreFiles, storeFiles } from "./storage.js";
import { showTiming } from "./timing.js";
import { askForToken, storedToken } from "./token.js";
import { showToolbar } from "./toolbar.js";
import { showViewer } from "./viewer.js";

const VIEWS = [
  showToolbar,
  showDownload,
  showCompare,
  showSource,
  showSteps,
  showOptions,
  showViewer,
  showDivider,
  showNotice,
  showMeasures,
  showTiming,
  showCode,
  askForToken,
];
const QUESTIONS = /** @type {const} */ (["draft", "placing", "minBlobArea", "attempt"]);

// A browser may forbid storage or run out of it. The page then works as before, until it is reloaded.
const restored = await restoreFiles().catch(console.warn);
const files = restored ?? { image: await drawSample(), parts: {} };
let storing = Promise.resolve();

const changed = followChanges(
  (signal) => Promise.all([refresh(signal), storing]),
  (isBusy) => (find("viewer", HTMLElement).ariaBusy = String(isBusy)),
);

update({ draft: { ...state.draft, ...files }, token: storedToken() });
watch((old) => {
  const { draft } = state;
  for (const view of VIEWS) view(old);
  if (draft !== old.draft) writeAddress();
  if (draft.image !== old.draft.image || draft.parts !== old.draft.parts)
    storing = storing.then(() => storeFiles(draft)).catch(console.warn);
  if (QUESTIONS.some((name) => state[name] !== old[name])) changed();
});
update({ attempt: 1 });

for (const type of ["change", "pointerup", "focusout"]) document.addEventListener(type, endGesture);
window.onhashchange = ({ newURL }) => state.catalogue && edit(readAddress(state.catalogue, newURL));
acceptImages(chooseImage);
