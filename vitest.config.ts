import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    // Most tests start real processes. These limits catch a hang; they say nothing about speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    tags: [{ name: "slow", description: "The longest whole sweeps, which only `npm run test:slow` runs." }],
    maxWorkers: 4,
  },
});
