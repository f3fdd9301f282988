import { expect, test } from "../fixtures";

test("runs a stall", async ({ page, market, playwright, baseURL }) => {
  await page.goto("/products");
  await market.visit("My stall");
  await market.submit("Save settings", "Settings saved", {
    "Stall name": "Corner pottery",
    Tagline: "Fired every week",
  });
  await market.submit("Add product", "Product added", { "Product name": "Vase", Price: "2000", Stock: "10" });
  await market.visit("Edit");
  await market.submit("Save product", "Product saved", { Description: "Tall and blue" });
  await market.submit("Start sale", "Sale started", { "Percent off": "25" });
  await market.submit("Send message", "Message sent", {
    Recipient: "member3@example.com",
    Message: "The vase is back",
  });
  const ref = await page.locator("code").innerText();
  const carrier = await playwright.request.newContext({ baseURL, storageState: { cookies: [], origins: [] } });
  for (const status of ["sent", "delivered", "read"])
    await expect(await carrier.post("/hooks/delivery", { form: { ref, status } })).toBeOK();
  await market.submit("Open ticket", "Ticket opened", { Subject: "Chipped rim" });
  await market.submit("Close ticket", "Ticket closed");
});
