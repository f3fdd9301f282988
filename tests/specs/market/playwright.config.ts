import { defineConfig, devices } from "@playwright/test";

export default defineConfig({
  testDir: "./e2e",
  fullyParallel: true,
  retries: 2,
  reporter: "html",
  use: { baseURL: "http://localhost:3000", trace: "on-first-retry" },
  projects: [
    { name: "setup", testMatch: /.*\.setup\.ts/ },
    { name: "chromium", testIgnore: /signed-in/, use: { ...devices["Desktop Chrome"] } },
    { name: "firefox", testIgnore: /signed-in/, use: { ...devices["Desktop Firefox"] } },
    {
      name: "signed in",
      testMatch: /signed-in\/.*\.spec\.ts/,
      use: { storageState: ".auth/user.json" },
      dependencies: ["setup"],
    },
  ],
  webServer: { command: "node app/server.js", url: "http://localhost:3000", reuseExistingServer: true },
});
