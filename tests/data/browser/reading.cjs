const assert = require("node:assert/strict");
const { inBrowser, seeOnScreen } = require("./browser.cjs");

inBrowser(async (page) => {
  const { keyboard } = page;
  await page.getByText("2 sessions").waitFor();
  assert(!page.url().includes("token"));

  // The search answers while a word is still unfinished, and keys alone lead to its message.
  await keyboard.type("/filam");
  await page.locator(".hit mark", { hasText: "filament" }).first().waitFor();
  assert.equal(await page.locator("a.title").count(), 1);
  await keyboard.press("Enter");
  await page.locator("a.title:focus").waitFor();
  await keyboard.press("Enter");
  await seeOnScreen(page, ".target mark", "filament");
  await page.locator(".target summary", { hasText: "failed make lamp" }).waitFor();

  await page.goBack();
  await page.locator(".hit").first().waitFor();
  assert.equal(await page.getByLabel("Search all sessions").inputValue(), "filam");
  await page.getByLabel("Since").fill("1d");
  await keyboard.press("Enter");
  await page.getByText("Nothing matches with these filters").waitFor();
  await page.reload();
  await page.getByText("Nothing matches with these filters").waitFor();
  await page.goBack();
  await page.goBack();
  await page.getByText("Mend the lighthouse").click();

  // Finding reaches what is folded, and what the page does not hold yet.
  await page.locator("#outline li").first().waitFor();
  await keyboard.type("fFILAMENT");
  await page.getByText("1 of 2").waitFor();
  await seeOnScreen(page, "#m8 mark", "filament");
  await keyboard.press("Enter");
  await page.getByText("2 of 2").waitFor();
  await seeOnScreen(page, "#m436 mark", "filament");
  await keyboard.press("Escape");

  await page.locator("#outline").getByText("Step 60 of").click();
  await seeOnScreen(page, ".target", "Step 60 of");
  await page.locator(".target:focus").waitFor();
  await keyboard.press("j");
  await page.locator("#outline [aria-current]", { hasText: "Step 61 of" }).waitFor();

  // Back returns to the very place, which is not the one in the address.
  await page.locator("#steps").getByText("Step 66 of").evaluate((prompt) => prompt.scrollIntoView());
  await page.getByRole("link", { name: "Usage" }).click();
  await page.getByText("at list prices").waitFor();
  await page.goBack();
  await seeOnScreen(page, ".turn", "Step 67 of");

  await keyboard.press("e");
  await seeOnScreen(page, "pre.output", "built");
  await keyboard.press("d");
  await page.locator("[data-do=dialogue][aria-pressed=true]").waitFor();
  assert.equal(await page.locator("#steps .tool").count(), 0);
  await seeOnScreen(page, ".turn", "Step 67 of");

  // Scrolling brings the rest, each step once.
  for (const [marker, y] of [["[data-earlier]", 0], ["[data-later]", 1e6]]) {
    while ((await page.locator(marker).count()) > 0) await page.evaluate((y) => scrollTo(0, y), y);
  }
  assert.equal(await page.locator("#steps > .step").count(), 240);

  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await page.getByText("This page needs the server's token.").waitFor();
  await page.goto(process.argv[2]);
  await page.getByText("2 sessions").waitFor();
});
