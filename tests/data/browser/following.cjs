const fs = require("node:fs");
const assert = require("node:assert/strict");
const { inBrowser, seeOnScreen } = require("./browser.cjs");

inBrowser(async (page, transcript, newLines) => {
  const lines = newLines.split("\n");
  const addTurn = () => fs.appendFileSync(transcript, `${lines.shift()}\n${lines.shift()}\n`);
  await page.getByText("Mend the lighthouse").waitFor();
  assert.equal(await page.locator(".live").count(), 0);
  const list = await page.context().newPage();
  await list.goto(page.url());
  await page.getByText("Mend the lighthouse").click();

  await page.locator("#outline").getByText("Step 110 of").click();
  await seeOnScreen(page, ".target", "Step 110 of");
  const before = await page.locator(".target").boundingBox();
  addTurn();
  await page.locator("#outline").getByText("And the foghorn").waitFor();
  await page.locator("#steps").getByText("It sounds.").waitFor();
  await list.locator(".live").waitFor();
  const after = await page.locator(".target").boundingBox();
  assert(Math.abs(after.y - before.y) < 1.5, `it moved from ${before.y} to ${after.y}`);

  await page.getByText("New messages ↓").click();
  await seeOnScreen(page, ".step", "It sounds.");
  addTurn();
  await seeOnScreen(page, ".step", "They hold.");
  assert.equal(await page.locator("#steps").getByText("It sounds.").count(), 1);
});
