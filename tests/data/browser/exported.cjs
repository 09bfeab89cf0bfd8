const assert = require("node:assert/strict");
const { inBrowser } = require("./browser.cjs");

inBrowser(async (page) => {
  await page.locator("#filter").fill("LIGHT mend");
  await page.getByText("1 of 2").waitFor();
  await page.locator("tr.session:visible a").click();
  const output = page.getByText("the filament is broken").first();
  await output.waitFor({ state: "attached" });
  const isRendered = () => output.evaluate((element) => element.checkVisibility());
  assert(!(await isRendered()));
  await page.getByLabel("Expand all").check();
  assert(await isRendered());
  await page.getByRole("link", { name: "8", exact: true }).click();
  assert.match(await page.locator(":target").textContent(), /filament/);
});
