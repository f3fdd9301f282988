/** report.html: one file that needs no network. Its policy lets only its own style sheet and script run. */
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { resolve, sep } from "node:path";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { sayHeadline, sayRun } from "../../findings/wording.ts";
import type { Result } from "../../model/result.ts";
import { terminalText } from "../../support/text/escape.ts";
import { Coverage, Leftovers } from "./coverage.tsx";
import { Findings } from "./findings.tsx";
import { Journey, type Screenshots } from "./journey.tsx";
import { Overview } from "./overview.tsx";
import { Stations } from "./stations.tsx";

const STYLE_SHEETS = ["theme.css", "report.css", "findings.css", "journey.css", "stations.css"];

export async function reportPageOf(folder: string, result: Result): Promise<string> {
  const style = (await Promise.all(STYLE_SHEETS.map(readAsset))).join("\n");
  const script = await readAsset("page.js");
  const screenshots = await Promise.all(result.steps.map((step) => dataUrlOf(folder, step.seen.screenshot)));
  const policy = [
    "default-src 'none'",
    "img-src data:",
    `style-src '${hashOf(style)}'`,
    `script-src '${hashOf(script)}'`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const head = renderToString(
    <>
      <meta charset="utf-8" />
      <meta http-equiv="Content-Security-Policy" content={policy.join("; ")} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{`${sayHeadline(result)} · ${terminalText(sayRun(result))} · Gauntlet`}</title>
    </>,
  );
  const body = renderToString(<Body result={withPlainText(result)} screenshots={screenshots} />);
  return `<!doctype html>
<html lang="en">
<head>${head}<style>${style}</style></head>
<body>${body}<script type="module">${script}</script></body>
</html>
`;
}

function Body({ result, screenshots }: { result: Result; screenshots: Screenshots }): VNode {
  const isSweep = result.journey !== null;
  const sections = ["Findings", ...(isSweep ? ["Journey"] : []), "Stations", "Coverage"];
  return (
    <>
      <nav aria-label="Sections">
        <a class="brand" href="#top">
          Gauntlet
        </a>
        {sections.map((title) => (
          <a key={title} href={`#${title.toLowerCase()}`}>
            {title}
          </a>
        ))}
        <button type="button" id="theme">
          Light / dark
        </button>
      </nav>
      <main>
        <Overview result={result} />
        <Findings result={result} />
        {isSweep && <Journey result={result} screenshots={screenshots} />}
        <Stations result={result} />
        <Coverage result={result} />
        <Leftovers result={result} />
        <footer>{result.run} · the same data is in result.json</footer>
      </main>
      <dialog id="enlarged" aria-label="Screenshot" />
    </>
  );
}

/** Colour codes and direction overrides would garble the page. Events are many, and are cleaned as they are cut down. */
function withPlainText(result: Result): Result {
  const steps = result.steps.map((step) => ({ ...step, events: [] }));
  const plain: Result = JSON.parse(JSON.stringify({ ...result, steps }), (_, value: unknown) =>
    typeof value === "string" ? terminalText(value) : value,
  );
  return {
    ...plain,
    steps: plain.steps.map((step, index) => ({ ...step, events: result.steps[index]?.events ?? [] })),
  };
}

/** Browsers hash the text after turning CRLF into LF, and git may have checked the file out with CRLF. */
async function readAsset(name: string): Promise<string> {
  return (await readFile(new URL(`./${name}`, import.meta.url), "utf8")).replaceAll("\r\n", "\n");
}

function hashOf(text: string): string {
  return `sha256-${createHash("sha256").update(text).digest("base64")}`;
}

/** A result may come from another machine, so its screenshot may be absent, and only its own folder is read. */
async function dataUrlOf(folder: string, screenshot: string | null): Promise<string | undefined> {
  const path = resolve(folder, screenshot ?? "");
  if (!path.startsWith(resolve(folder) + sep)) return undefined;
  const bytes = await readFile(path).catch(() => undefined);
  return bytes && `data:image/jpeg;base64,${bytes.toString("base64")}`;
}
