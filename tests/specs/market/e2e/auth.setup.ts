import { test as setup } from "./fixtures";

setup("sign up", async ({ market, page }) => {
  await market.join("seller@example.com");
  await page.context().storageState({ path: ".auth/user.json" });
});
