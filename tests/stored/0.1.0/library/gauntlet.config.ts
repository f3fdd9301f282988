import { defineConfig } from "gauntlet-harness";

export default defineConfig({
  targets: { local: { app: { command: "node server.mjs" }, database: {}, settle: { lateWriteMs: 50 } } },
});
