// Finding steps, the values that they start with, and the steps and formats that need more than a slider.
import assert from "node:assert/strict";
import {
  addressBecomes,
  addStep,
  assertCodeEqualsDownload,
  button,
  follow,
  INVERTED,
  labelled,
  LEFT,
  onScreen,
  open,
  pixel,
  saved,
  settled,
  stepNames,
  textBecomes,
  upload,
} from "./playground_support.mjs";

export default {
  async "steps start with values that suit the picture"(page) {
    await open(page, "#/");
    await addStep(page, "pad");
    await addressBecomes(page, "#pad:72x48");
    await addStep(page, "undistort");
    await addressBecomes(page, "#pad:72x48/undistort:72,72,35.5,23.5,-0.2,0,0,0");

    await follow(page, "resize:30x");
    await addStep(page, "absdiff");
    await textBecomes(page, ".picker", /stand-in/);
    assert.ok((await pixel(page, "after", 14, 10))[0] > 50);

    await follow(page, "threshold:otsu");
    const [level] = (await page.textContent(".step .note")).match(/\d+/);
    await labelled(page, "level mode").selectOption("set");
    await addressBecomes(page, `#threshold:${level}`);
    assert.notEqual(level, "0");
  },

  async "everyday words find steps, and the arrows move through them"(page) {
    await open(page, "#/");
    await button(page, "Add a step").click();
    const found = () => page.locator("#families button").evaluateAll((all) => all.map((each) => each.value));
    await page.fill("#search", "black and white");
    assert.deepEqual(
      (await found()).filter((name) => /^(gray|threshold)$/.test(name)),
      ["gray", "threshold"],
    );
    assert.equal((await found())[0], "gray");
    await page.fill("#search", "edge detect");
    assert.deepEqual((await found()).slice(0, 4), ["sobel", "scharr", "laplacian", "canny"]);
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "ArrowUp", "Enter"])
      await page.keyboard.press(key);
    assert.deepEqual(await stepNames(page), ["scharr"]);
  },

  async "a step takes a named image or a file, and follows a name that changes"(page) {
    await open(page, "#as:first/invert");
    await addStep(page, "from");
    await addressBecomes(page, "#as:first/invert/from:first");
    assert.deepEqual(await pixel(page), LEFT);
    await labelled(page, "name").fill("start");
    await addressBecomes(page, "#as:start/invert/from:start");
    await button(page, "Move as down").click();
    assert.deepEqual(await pixel(page), INVERTED);
    await assertCodeEqualsDownload(page);

    await page.selectOption(".named", "a file");
    await upload(page, "mark.png", ".step input[type=file]");
    assert.deepEqual(await pixel(page), [1, 2, 3]);
    await assertCodeEqualsDownload(page);
    await page.selectOption(".named", "image");
    assert.deepEqual(await pixel(page), LEFT);
  },

  async "words and formulas of any kind outlast Reload, and their code runs"(page) {
    await open(page, "#text:(a),size=12/calc:(x)");
    const formulas = "(x.r + 1) / 2 + (x.g == 0)\nmin(x.g, 9)\nx.b";
    await labelled(page, "formulas").fill(formulas);
    for (const words of ["1/2, a=b & (c)\n50% + #é? it's [$HOME]", "a smile :) /../"]) {
      await labelled(page, "words").fill(words);
      await page.reload();
      assert.deepEqual(await pixel(page, "after", 0, 39), [28, 9, 215]);
      assert.equal(await labelled(page, "words").inputValue(), words);
      assert.equal(await labelled(page, "formulas").inputValue(), formulas);
      for (const language of ["curl", "Python", "JavaScript"]) await assertCodeEqualsDownload(page, language);
    }
    await labelled(page, "formulas").fill("min(x");
    await addStep(page, "invert");
    await page.reload();
    await textBecomes(page, "#problem", /^Step 2: .*parenthesis/);
    assert.deepEqual(await stepNames(page), ["text", "calc", "invert"]);
  },

  async "floats are shown stretched, and read as they are"(page) {
    await open(page, "#gray/float/calc:(col/4-2)?format=tiff");
    assert.deepEqual(
      [await pixel(page), await pixel(page, "after", 59)],
      [
        [0, 0, 0],
        [255, 255, 255],
      ],
    );
    await page.mouse.move(...(await onScreen(page, 50.5, 20.5)));
    await textBecomes(page, "#readout", /^50, 20 · Grey 10\.5$/);
  },

  async "a palette reaches a PNG and a GIF"(page) {
    await open(page, "#/");
    await upload(page, "ramp.png");
    await labelled(page, "colors value").fill("4");
    await settled(page);
    const { bytes } = await saved(page.locator("#download"));
    assert.equal(bytes.readUInt32BE(bytes.indexOf("PLTE") - 4), 4 * 3);
    await page.locator("#output").getByText("gif", { exact: true }).click();
    await addressBecomes(page, "#?format=gif&colors=4");
    await assertCodeEqualsDownload(page, "JavaScript");
  },

  async "JPEG, WebP and AVIF lie side by side, each with the size of the file that it saves"(page) {
    await open(page, "#invert");
    for (const [index, title] of ["JPEG", "WebP", "AVIF"].entries()) {
      await button(page, "Compare formats").click();
      await page.waitForSelector("figure:last-child img");
      const tops = await page.locator(".pane img").evaluateAll((all) => all.map((each) => each.y));
      assert.deepEqual(tops, Array(3).fill(tops[0]));
      const caption = await page.locator("figcaption span").nth(index).textContent();
      await button(page, `Use ${title}`).click();
      await settled(page);
      const { name, bytes } = await saved(page.locator("#download"));
      assert.match(name, [/jpg$/, /webp$/, /avif$/][index]);
      assert.equal(caption.split(" · ")[0], `${bytes.length} B`);
    }
  },
};
