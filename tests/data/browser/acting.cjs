const assert = require("node:assert/strict");
const fs = require("node:fs");
const { inBrowser } = require("./browser.cjs");

inBrowser(async (page, secret) => {
  const press = (name) => page.getByRole("button", { name, exact: true }).last().click();
  const copied = async (name) => {
    await press(name);
    await page.locator("dialog[open]").waitFor({ state: "detached" });
    await page.getByText("Copied").waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  await page.getByText("Paint the harbour").click();
  await page.locator("#facts dl").waitFor();
  const id = page.url().split("/").at(-1);

  assert(!(await page.content()).includes(secret));
  await press("Show what is masked");
  await page.locator("#m1", { hasText: secret }).waitFor();

  assert.equal(await copied("Copy resume command"), `sessions resume ${id}`);
  await page.getByLabel("Message 2").click();
  assert.equal(await copied("Copy the command that forks here"), `sessions fork ${id}:2`);
  await page.getByLabel("Message 2", { exact: true }).click();
  assert.equal(await copied("Copy link"), `${new URL(page.url()).origin}/session/${id}?at=2`);

  await page.getByLabel("Message 2", { exact: true }).click();
  await page.getByLabel("Note on this message").fill("Start here");
  await press("Save");
  await page.locator("#m2 .bookmark", { hasText: "Start here" }).waitFor();
  await page.locator("#facts").getByText("Start here").waitFor();

  // The panel is drawn anew after each change, and then has the focus where it was.
  const submit = async (field, text) => {
    const old = await page.locator(field).elementHandle();
    await old.fill(text);
    await page.locator(`form:has(${field}) button`).click();
    await old.waitForElementState("hidden");
    await page.locator(`${field}:focus`).waitFor();
  };
  await submit("#name", "harbour-paint");
  await page.locator("h1", { hasText: "harbour-paint" }).waitFor();
  await submit("#tag", "blue, red");
  await submit("#note", "Two coats");
  await press("Remove the tag red");
  await page.locator("#facts .tag", { hasText: "red" }).waitFor({ state: "detached" });

  const [download] = await Promise.all([page.waitForEvent("download"), press("Markdown")]);
  assert.match(download.suggestedFilename(), /harbour-paint\.md$/);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /Noted\./);

  await press("Delete");
  await page.getByText("There are no sessions yet").waitFor();
  await press("Undo");
  await press("Pin");
  await page.locator("#heading .pinned").waitFor();
});
