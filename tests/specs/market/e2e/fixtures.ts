import { test as base, expect, type Page } from "@playwright/test";

export class Market {
  constructor(readonly page: Page) {}

  async submit(button: string, notice: string, fields: Record<string, string> = {}) {
    for (const [label, value] of Object.entries(fields)) await this.page.getByLabel(label, { exact: true }).fill(value);
    await this.page.getByRole("button", { name: button, exact: true }).click();
    await expect(this.page.getByRole("status")).toContainText(notice);
  }

  visit(name: string) {
    return this.page.getByRole("link", { name, exact: true }).click();
  }

  async join(email = `user-${Date.now()}@example.com`) {
    await this.page.goto("/");
    await this.submit("Join", "Welcome", { Name: "Test User", Email: email, Password: "Sup3r-secret!" });
  }
}

export const test = base.extend<{ market: Market }>({
  market: ({ page }, use) => use(new Market(page)),
});
export { expect };
