// Regions stay on their part of the picture. plate.png is white, 300x200, with a red plate at 120,80,40,20.
import assert from "node:assert/strict";
import {
  address,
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
  place,
  saved,
  settled,
  textBecomes,
  upload,
} from "./playground_support.mjs";

async function openPlate(page, hash) {
  await open(page, hash);
  await upload(page, "plate.png");
}

/** How many pixels of the result are red, and how many black. */
async function redAndBlack(page) {
  await settled(page);
  assert.equal(await page.getAttribute("body", "data-status"), "current");
  return page.locator("#after img").evaluate((picture) => {
    const { naturalWidth: width, naturalHeight: height } = picture;
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.drawImage(picture, 0, 0);
    const pixels = new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
    const opaque = [...pixels]
      .filter((rgba) => rgba >>> 24 === 255)
      .map((rgba) => [rgba & 255, (rgba >> 8) & 255]);
    return [opaque.filter(([r, g]) => r > 200 && g < 160).length, opaque.filter(([r]) => r === 0).length];
  });
}

export default {
  async "a redaction stays on the plate when the crop's corner is dragged or the steps change places"(page) {
    await openPlate(page, "#crop:100,50,150,100/redact:20,30,40,20");
    await place(page);
    assert.equal(await page.getAttribute("#outline path:last-child", "d"), "M120 80L160 80L160 100L120 100z");
    await dragInPicture(page, [100, 50], [60, 20]);
    await addressBecomes(page, "#crop:60,20,190,130/redact:60,60,40,20");
    await button(page, "Done").click();
    assert.deepEqual(await redAndBlack(page), [0, 800]);
    await button(page, "Move redact up").click();
    await addressBecomes(page, "#redact:120,80,40,20/crop:60,20,190,130");
    assert.deepEqual(await redAndBlack(page), [0, 800]);
  },

  async "a redaction follows the plate through each step of geometry, and comes back exactly"(page) {
    await openPlate(page, "#/");
    for (const step of [
      "resize:133x",
      "resize:500x90",
      "fit:170x170",
      "fit:450x,enlarge=yes",
      "cover:190x150,at=e",
      "cover:90x120,fx=0.4",
      "cover:600x200,enlarge=no,at=n",
      "pad:401x333,at=se",
      "pad:401x",
      "border:5,10,15,20",
      "shorter:77",
      "centercrop:101x91",
      "flip:h",
      "flip:v",
      "rotate:90",
      "rotate:-33",
    ]) {
      await follow(page, `redact:120,80,40,20/${step}`);
      await button(page, "Move redact down").press("Enter");
      const [red, black] = await redAndBlack(page);
      assert.ok(red === 0 && black > 0 && black < 2500, `${step}: ${red} red, ${black} black`);
      await button(page, "Move redact up").press("Enter");
      assert.match(await address(page), /^#redact:120,80,40,20\//);
    }
  },

  async "a redaction that cannot follow holds Download back, also after Reload, until it is placed"(page) {
    await openPlate(page, "#redact:120,80,40,20/deskew");
    await button(page, "Move redact down").click();
    await textBecomes(page, "#problem", /^Step 2: .*Place it again/);
    await button(page, "Move redact up").click();
    assert.deepEqual(await redAndBlack(page), [0, 800]);
    await button(page, "Undo").click();
    await page.reload();
    await textBecomes(page, ".step:last-child > .error", /Place it again/);
    assert.equal(await saved(page.locator("#download")), undefined);
    await button(page, "Show").click();
    await settled(page);
    await dragInPicture(page, [110, 20], [170, 110]);
    await button(page, "Done").click();
    await addressBecomes(page, "#deskew/redact:110,20,60,90");
    assert.deepEqual(await redAndBlack(page), [0, 5400]);
  },

  async "a small box on a large picture can be moved and resized"(page) {
    await open(page, "#redact:2000,500,60,20");
    await upload(page, "wide.png");
    await place(page);
    const [x, y] = await onScreen(page, 2030, 510);
    await drag(page, [x, y], [x + 50, y]);
    assert.match(await address(page), /^#redact:2[12]\d\d,500,60,20$/);
    const corner = await button(page, "Bottom right corner").boundingBox();
    await drag(page, [corner.x + 16, corner.y + 16], [corner.x + 16, corner.y + 66]);
    assert.match(await address(page), /^#redact:2[12]\d\d,500,60,2\d\d$/);
  },

  async "a new box suits a picture that is still pending, starts in view, and is not under Before"(page) {
    await open(page, "#/");
    const release = await hold(page, /v1\/(filter|stats)/);
    await page.setInputFiles("#file", "wide.png");
    await addStep(page, "redact");
    release();
    await addressBecomes(page, "#redact:1000,250,2000,500");
    await button(page, "Done").click();
    assert.equal(await page.getAttribute("#divider", "aria-valuenow"), "0");

    await button(page, "Remove redact").click();
    await button(page, "1:1").click();
    await drag(page, [500, 300], [1300, 300]);
    await addStep(page, "redact");
    await settled(page);
    for (const name of ["Top left corner", "Bottom right corner"])
      assert.ok(await isInView(button(page, name)));
    assert.ok(Number(await labelled(page, "x value").inputValue()) < 1000);
  },
};
