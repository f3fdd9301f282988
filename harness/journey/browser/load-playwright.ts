import { createRequire } from "node:module";

/** On first use, and by `require`: `import` would first scan all its megabytes for the names that they export. */
export function loadPlaywright(): typeof import("playwright") {
  return createRequire(import.meta.url)("playwright");
}
