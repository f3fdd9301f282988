import { expect, test } from "./fixtures";

test("comments and posts", async ({ page, market }) => {
  await market.join();
  await expect(page).toHaveURL(/^http:\/\/localhost:3000\/products/);
  await page.goto("http://localhost:3000/products");
  await market.visit("Forum");
  await market.visit("Market day");
  await market.submit("Reply", "Comment added", { Comment: "See you there" });
  await market.submit("Delete comment", "Comment deleted");
  await market.visit("Forum");
  await market.submit("Publish", "Published", { Title: "Hello from a new stall", Body: "We open on Saturday" });
  await market.submit("Save post", "Post saved", { Body: "We open on Sunday" });
  await market.submit("Reply", "Comment added", { Comment: "Doors at nine" });
  await market.submit("Delete post", "Post deleted");
});
