import { expect, test } from "./fixtures";

test.describe("Shopping", () => {
  test.beforeEach(({ market }) => market.join());

  test("orders with a voucher, and moves the pickup @smoke", async ({ page, market }) => {
    for (const [name, quantity] of Object.entries({ Mug: "2", Teapot: "1" })) {
      const row = page.getByRole("listitem").filter({ hasText: name });
      await row.getByLabel("Quantity").fill(quantity);
      await row.getByRole("button", { name: "Add to cart" }).click();
      await expect(page.getByText("Added to your cart")).toBeVisible();
    }
    await market.visit("Cart");
    await market.submit("Apply", "Voucher applied", { Voucher: "WELCOME" });
    await market.submit("Place order", "Order placed");
    await market.submit("Book a pickup", "Pickup booked", { "Pickup day": "2030-05-06" });
    await market.submit("Move", "Pickup moved", { "New day": "2030-05-08" });
  });
});
