// Working on the picture itself. ramp.png is 60x40, and its pixel at (x, y) is (4x, 6y, 99).
import assert from "node:assert/strict";
import {
  addressBecomes,
  addStep,
  button,
  drag,
  dragInPicture,
  follow,
  hold,
  isInView,
  labelled,
  onScreen,
  open,
  pixel,
  place,
  saved,
  settled,
  textBecomes,
  upload,
} from "./playground_support.mjs";

const box = (page, side) => page.locator(`#${side} img`).boundingBox();
const assertNear = (actual, expected) =>
  assert.ok(
    actual.every((value, i) => Math.abs(value - expected[i]) <= 2),
    `${actual} is not ${expected}`,
  );

async function openRamp(page, hash) {
  await open(page, hash);
  await upload(page, "ramp.png");
}

/** Presses Tab until the control with this name has the focus. */
async function tabTo(page, name, key = "Tab") {
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press(key);
    const label = await page.evaluate(
      () => document.activeElement.ariaLabel ?? document.activeElement.textContent.trim(),
    );
    if (label.startsWith(name)) return;
  }
  assert.fail(`${key} does not reach ${name}`);
}

export default {
  async "before and after line up when steps move pixels"(page) {
    await openRamp(page, "#invert/crop:10,5,30,20/rotate:90/pad:40x40,at=nw");
    assert.deepEqual(await box(page, "before"), await box(page, "after"));
    assert.deepEqual(
      [await pixel(page, "before"), await pixel(page)],
      [
        [40, 144, 99],
        [215, 111, 156],
      ],
    );
    await textBecomes(page, "#before-label", /aligned/);

    await follow(page, "threshold:200/trim");
    await textBecomes(page, ".step:last-child .note", /^Found x [1-9]\d*, y \d+, w \d+, h \d+\.$/);
    const [x, y] = (await page.textContent(".step:last-child .note")).match(/\d+/g);
    assert.deepEqual(await pixel(page, "before"), [4 * x, 6 * y, 99]);
  },

  async "the wheel zooms about the pointer, and a drag pans both sides"(page) {
    await openRamp(page, "#invert");
    const fitted = await box(page, "after");
    const pivot = (await onScreen(page, 45, 15)).map(Math.round);
    await page.mouse.move(...pivot);
    await page.mouse.wheel(0, -300);
    await page.waitForFunction(
      (width) => document.querySelector("#after img").width > 1.2 * width,
      fitted.width,
    );
    assertNear(await onScreen(page, 45, 15), pivot);
    await drag(page, pivot, [pivot[0] + 30, pivot[1] + 20]);
    assertNear(await onScreen(page, 45, 15), [pivot[0] + 30, pivot[1] + 20]);
    assert.deepEqual(await box(page, "before"), await box(page, "after"));

    await button(page, "1:1").click();
    assert.deepEqual([await page.textContent("#zoom"), (await box(page, "after")).width], ["100%", 60]);
    await button(page, "Zoom in").click();
    assert.equal(await page.textContent("#zoom"), "141%");
    await button(page, "Fit").click();
    assert.deepEqual(await box(page, "after"), fitted);
  },

  async "the divider moves, and the value under the pointer is that of the side shown"(page) {
    await openRamp(page, "#gray/invert");
    await page.mouse.move(...(await onScreen(page, 10.5, 20.5)));
    await textBecomes(page, "#readout", /^10, 20 · R 40 G 120 B 99$/);
    const { x, y, width, height } = await page.locator("#divider").boundingBox();
    await drag(page, [x + width / 2, y + height / 2], await onScreen(page, 2, 20));
    await page.mouse.move(...(await onScreen(page, 10.5, 20.5)));
    await textBecomes(page, "#readout", /^10, 20 · Grey 161$/);
  },

  async "a redaction is dragged on the picture as its step sees it"(page) {
    await openRamp(page, "#rotate:90/redact:10,10,20,20/resize:20x");
    const release = await hold(page, /filter\/rotate:90\?/);
    await button(page, "Place on the picture").click();
    assert.equal(await page.locator("#handles button").count(), 0);
    release();
    await textBecomes(page, "#after-label", /What step 2 sees\s+40×60/);
    await dragInPicture(page, [30, 30], [35, 50]);
    await addressBecomes(page, "#rotate:90/redact:10,10,25,40/resize:20x");
    await dragInPicture(page, [22, 30], [2, 33]);
    await addressBecomes(page, "#rotate:90/redact:0,13,25,40/resize:20x");
    await button(page, "Undo").click();
    assert.equal(await labelled(page, "x value").inputValue(), "10");
    await button(page, "Done").click();
    assert.deepEqual(await pixel(page, "after", 11, 15), [0, 0, 0]);
  },

  async "a crop that lies outside can be dragged in, and its corners may cross"(page) {
    await openRamp(page, "#crop:20,10,50,20");
    await textBecomes(page, "#problem", /crop/);
    await place(page);
    await dragInPicture(page, [20, 10], [15, 8]);
    await addressBecomes(page, "#crop:15,8,45,22");
    await settled(page);
    await dragInPicture(page, [15, 8], [30, 36]);
    await addressBecomes(page, "#crop:30,30,30,6");
  },

  async "the corners of perspective and the focal point of cover are dragged"(page) {
    await openRamp(page, "#perspective:10,10,50,10,50,30,10,30");
    await place(page);
    await dragInPicture(page, [10.5, 10.5], [5.5, 7.5]);
    await addressBecomes(page, "#perspective:5,7,50,10,50,30,10,30");
    await button(page, "Done").click();
    assert.deepEqual(await pixel(page), [20, 42, 99]);

    await follow(page, "cover:20x40,at=w");
    await place(page);
    await dragInPicture(page, [0.1, 20], [45.1, 10]);
    await addressBecomes(page, "#cover:20x40,fx=0.75,fy=0.25");
    await page.keyboard.press("Escape");
    assert.deepEqual(await pixel(page), [140, 0, 99]);
  },

  async "the histogram and the blobs follow the result, and their failure leaves it alone"(page) {
    await open(page, "#threshold:120");
    await upload(page, "spots.png");
    await textBecomes(page, "#levels", /^min 0 · mean 14\.2 · max 255$/);
    assert.match(await page.getAttribute("#histogram path", "d"), /^M0 100V0\.0h1(V100\.0h1){254}V75\.7h1/);
    await button(page, "Show blobs").click();
    await textBecomes(page, "#blob-count", /^2 regions/);
    const outlines = () => page.getAttribute("#blob-boxes path", "d");
    assert.equal(await outlines(), "M5 5h10v10h-10zM40 20h6v5h-6z");
    assert.deepEqual(
      await page.locator("#blob-boxes").evaluate((svg) => svg.getBoundingClientRect().width),
      (await box(page, "after")).width,
    );
    await labelled(page, "min area value").fill("1");
    await textBecomes(page, "#blob-count", /^3 regions/);

    await page.route(/v1\/blobs/, (route) => route.abort());
    await labelled(page, "level value").fill("100");
    await textBecomes(page, "#measure-error", /No answer/);
    assert.equal(await outlines(), "");
    assert.ok(await saved(page.locator("#download")));
  },

  async "at depth 16 values and levels are the file's own, and window starts from them"(page) {
    await open(page, "#/");
    await upload(page, "deep.png");
    await textBecomes(page, "#warnings li", /set depth to 16/);
    await page.locator("summary").click();
    await labelled(page, "depth").selectOption("16");
    await textBecomes(page, "#levels", /^min 1000 · mean 1295\.0 · max 1590$/);
    assert.deepEqual(
      [await page.textContent("#top-level"), await page.locator("#warnings li").count()],
      ["2047", 0],
    );
    await page.mouse.move(...(await onScreen(page, 50.5, 20.5)));
    await textBecomes(page, "#readout", /^50, 20 · Grey 1500$/);

    await page.locator("#output").getByText("jpeg", { exact: true }).click();
    await textBecomes(page, "#problem", /window/);
    await button(page, "Undo").click();
    await settled(page);
    await addStep(page, "window");
    await addressBecomes(page, "#window:1000,1590?depth=16");
    assert.deepEqual(await pixel(page, "after", 59), [255, 255, 255]);
  },

  async "by keyboard alone: add a redaction, place it, zoom, pan, read a pixel and save"(page) {
    await openRamp(page, "#/");
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await tabTo(page, "Add a step");
    await press("Enter");
    await page.keyboard.type("redact");
    await press("Enter");
    await settled(page);
    await tabTo(page, "Bottom right corner", "Shift+Tab");
    await press("ArrowLeft", "Shift+ArrowDown");
    await tabTo(page, "Whole region", "Shift+Tab");
    await press("ArrowRight", "ArrowUp");
    await addressBecomes(page, "#redact:16,9,29,30");
    await press("Escape");
    await settled(page);
    await press("1", "+", "+", "+", "+", "Shift+ArrowRight");
    assert.equal(await page.textContent("#zoom"), "400%");
    await textBecomes(page, "#readout", /^3[01], (19|20) · R 0 G 0 B 0$/);
    await tabTo(page, "Divider");
    await press("End", "ArrowLeft");
    assert.equal(await page.getAttribute("#divider", "aria-valuenow"), "98");
    await tabTo(page, "Download", "Shift+Tab");
    assert.ok(await saved(page.locator(":focus")));
  },
};

/** This runs in every look. */
export const appearance = {
  async "nothing overflows, text stands out, and the picture stays in view"(page) {
    await open(page, "#fit:300x300/pad:400x400/overlay:logo/threshold:90/blur:0?format=jpeg");
    await labelled(page, "quality value").focus();
    assert.ok(await isInView(labelled(page, "quality value")));
    assert.ok(await isInView(page.locator("#problem")));
    const faults = await page.evaluate(() => {
      const linear = (level) => (level < 11 ? level / 3295 : ((level / 255 + 0.055) / 1.055) ** 2.4);
      const luminance = (colour) =>
        colour
          .match(/[\d.]+/g)
          .slice(0, 3)
          .reduce((sum, level, i) => sum + linear(level) * [0.2126, 0.7152, 0.0722][i], 0.05);
      const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.endsWith(", 0)") ? behind(element.parentElement) : colour;
      };
      const isFaint = (element) => {
        const ratio = luminance(getComputedStyle(element).color) / luminance(behind(element));
        return Math.max(ratio, 1 / ratio) < 4.5; // WCAG's level AA.
      };
      return [...document.querySelectorAll("body :is(h2, p, small, span, strong, label, button, input, pre)")]
        .filter((element) => element.checkVisibility() && element.textContent.trim())
        .filter((element) => isFaint(element) || element.getBoundingClientRect().right > innerWidth)
        .map((element) => element.textContent);
    });
    assert.deepEqual(faults, []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  },
};
