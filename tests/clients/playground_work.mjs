// The user's work and files are kept, saved once, and named when something is wrong with them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  addressBecomes,
  addStep,
  button,
  follow,
  hold,
  isInView,
  labelled,
  LEFT,
  LOCKED_URL,
  open,
  pixel,
  settled,
  stepNames,
  textBecomes,
  upload,
} from "./playground_support.mjs";

const PART_INPUT = ".step input[type=file]";

/** Counts the page's saves from now on, and keeps them from the disk. */
async function countSaves(page) {
  await page.evaluate(() => {
    window.saves = 0;
    HTMLAnchorElement.prototype.click = () => window.saves++;
  });
  return async () => {
    await settled(page);
    return page.evaluate(() => window.saves);
  };
}

export default {
  async "a wrong value and the steps after it outlast a Reload that comes at once"(page) {
    await open(page, "#brightness:1");
    await labelled(page, "f value").fill("1/2");
    await addStep(page, "invert");
    await page.reload();
    await textBecomes(page, "#problem", /^Step 1: f must be/);
    assert.deepEqual(await stepNames(page), ["brightness", "invert"]);
    assert.equal(await labelled(page, "f value").inputValue(), "1/2");
    const hash = await labelled(page, "f value").evaluate((box) => {
      box.value = "0.5";
      box.dispatchEvent(new Event("input"));
      return location.hash;
    });
    assert.equal(hash, "#brightness:0.5/invert");
  },

  async "a duplicated tab has files of its own, and Sample still removes a tab's files"(page) {
    await open(page, "#overlay:logo,at=nw,width=10");
    await upload(page, "ramp.png");
    await upload(page, "mark.png", PART_INPUT);
    // Like Duplicate, this copies sessionStorage.
    const [copy] = await Promise.all([
      page.waitForEvent("popup"),
      page.evaluate(() => void window.open(location.href)),
    ]);
    await textBecomes(copy, "#source-name", /ramp\.png/);
    await upload(copy, "spots.png");
    await copy.close();
    await page.reload();
    assert.deepEqual(
      [await pixel(page), await pixel(page, "after", 20, 20)],
      [
        [1, 2, 3],
        [80, 120, 99],
      ],
    );

    const key = await page.evaluate(() => Number(sessionStorage.getItem("filterd-files")));
    await button(page, "Sample").click();
    await textBecomes(page, "#source-name", /halves\.png/);
    await settled(page);
    const left = await page.evaluate(async (old) => {
      const outcome = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      return outcome(
        (await outcome(indexedDB.open("filterd"))).transaction("files").objectStore("files").count(old),
      );
    }, key);
    assert.equal(left, 0);
  },

  async "Download waits for a pending result, saves once, and lies beside the formats"(page) {
    await open(page, "#/");
    const saves = await countSaves(page);
    await page.dblclick("#download");
    assert.equal(await saves(), 1);

    let release = await hold(page, /format=jpeg/);
    await page.locator("#output").getByText("jpeg", { exact: true }).click();
    await page.click("#download-output");
    assert.ok(await isInView(page.locator("#output").getByText("jpeg", { exact: true })));
    await textBecomes(page, "#download-output", /Waiting/);
    release();
    assert.equal(await saves(), 2);

    release = await hold(page, /filter\/invert/);
    await addStep(page, "invert");
    await page.click("#download-output");
    await addStep(page, "gray");
    release();
    assert.equal(await saves(), 2);
  },

  async "a logo is dropped on its button, stays small in the example, and owns its warning"(page) {
    await open(page, "#/");
    await page.getByText("Watermark").click();
    await page.locator(".picker").evaluate(
      (picker, bytes) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "large.png"));
        picker.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
      },
      [...readFileSync("plate.png")],
    );
    assert.deepEqual(await page.locator("#source-name, .picker").allTextContents(), [
      "halves.png",
      "large.png",
    ]);
    const colour = await pixel(page, "after", 20, 18);
    assert.ok(
      colour.every((value, i) => Math.abs(value - LEFT[i]) < 25),
      `${colour}`,
    );
    await upload(page, "frames.gif", PART_INPUT);
    assert.deepEqual(await page.locator("#warnings li").allTextContents(), [
      "frames.gif: The file has more frames or pages than the one used.",
    ]);
  },

  async "a file's error names it and gives no advice for curl, and page does not carry over"(page) {
    await open(page, "#overlay:logo");
    for (const input of [PART_INPUT, "#file"]) {
      for (const [file, cause] of [
        ["report.pdf", "is a PDF document"],
        ["empty.png", "is empty"],
      ]) {
        await upload(page, file, input);
        assert.equal(await page.textContent("#problem"), `${file}: the file ${cause}`);
      }
      await upload(page, "frames.gif", input);
    }
    await follow(page, "invert?page=2");
    await upload(page, "mark.png");
    await addressBecomes(page, "#invert");
    assert.deepEqual(await pixel(page), [254, 253, 252]);
  },

  async "the token's dialog can be closed, and stays closed"(page) {
    await open(page, "#/", LOCKED_URL);
    await button(page, "Cancel").click();
    await addStep(page, "invert");
    await textBecomes(page, "#problem", /needs a token/);
    await settled(page);
    assert.ok(await page.isHidden("#token-dialog"));
    await button(page, "Try again").click();
    await page.waitForSelector("#token-dialog[open]");
  },
};
