/** Every file that the browser may ask for, read once. No request ever turns into a path on disk. */
import { readdirSync, readFileSync } from "node:fs";
import { renderPage } from "../page/page.tsx";

export interface Asset {
  type: "text/html" | "text/css" | "text/javascript";
  body: string;
}

export function loadAssets(): Map<string, Asset> {
  const read = (path: string): string => readFileSync(new URL(path, import.meta.url), "utf8");
  const scripts = readdirSync(new URL("../page/client/", import.meta.url)).filter((name) => name.endsWith(".js"));
  return new Map<string, Asset>([
    ["/", { type: "text/html", body: renderPage() }],
    ["/page.css", { type: "text/css", body: read("../../../report/html/theme.css") + read("../page/page.css") }],
    ...scripts.map((name): [string, Asset] => [
      `/client/${name}`,
      { type: "text/javascript", body: read(`../page/client/${name}`) },
    ]),
  ]);
}
