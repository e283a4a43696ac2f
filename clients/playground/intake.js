// The ways an image gets in: picked, dropped or pasted.
import { find } from "./dom.js";

/** A file that is dropped on this element is its own, and not the image. @param {HTMLElement} element @param {(file: File) => void} take */
export function acceptDrops(element, take) {
  element.classList.add("drop-target");
  element.ondrop = (event) => receive(event, event.dataTransfer, take);
}

/** @param {Event} event @param {DataTransfer | null} transfer @param {(file: File) => void} take */
function receive(event, transfer, take) {
  document.body.classList.remove("dropping");
  if (!transfer?.files.length) return;
  event.preventDefault();
  event.stopPropagation();
  take(transfer.files[0]);
}

/** @param {(file: File) => void} take */
export function acceptImages(take) {
  const picker = find("file", HTMLInputElement);
  find("choose", HTMLElement).onclick = () => picker.click();
  picker.onchange = () => {
    if (picker.files?.length) take(picker.files[0]);
    picker.value = ""; // So that the same file, edited, can be picked again.
  };

  document.onpaste = (event) => receive(event, event.clipboardData, take);
  document.ondrop = (event) => receive(event, event.dataTransfer, take);
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    const isClaimed = event.target instanceof Element && event.target.closest(".drop-target");
    document.body.classList.toggle("dropping", !isClaimed);
  };
}
