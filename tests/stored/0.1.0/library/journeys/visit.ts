import { defineJourney } from "gauntlet-harness";

export default defineJourney("visit", async ({ step, page, actor }) => {
  await step("Join", async () => {
    await page.goto("/");
    await page.getByLabel("Email").fill(actor.email);
    await page.getByRole("button", { name: "Join" }).click();
  });
  await step("Borrow", () => page.getByRole("button", { name: "Borrow" }).click(), { once: true });
});
