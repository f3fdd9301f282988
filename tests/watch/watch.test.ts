import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { watch } from "../../harness/setup/watch/watch.ts";
import { TICKET_CONFIG, ticketApp } from "../setup/ticket-app.ts";

const PASSWORD = 'my "own" p@ss kestrel';

/** Like a person, the script reads the terminal before its next click. */
async function watched(root, act) {
  const lines: string[] = [];
  const stop = new AbortController();
  const sees = (step: number) =>
    vi.waitFor(() => expect(lines.join("\n")).toContain(`\n${step}. `), { timeout: 60_000 });
  let acting: Promise<void> | undefined;
  const outcome = await watch({
    config: root,
    signal: stop.signal,
    progress: { say() {}, done: (line) => lines.push(line), stop() {} },
    standIn(page) {
      acting = sees(1).then(() => act(page, sees, stop));
      acting.catch(() => stop.abort());
    },
  });
  await acting;
  return { ...outcome, terminal: lines.join("\n") };
}

test("a person's clicks are shown, reported, and saved as a journey that a sweep runs", async () => {
  const app = ticketApp({ "gauntlet.config.ts": TICKET_CONFIG });
  const { result, journey, terminal } = await watched(app.root, async (page, sees) => {
    await page.click("text=Sign up");
    await sees(2);
    await page.locator("[name=name]").pressSequentially("Robin Quill");
    await page.fill("[name=email]", "robin@quill.test");
    await page.fill("[name=password]", PASSWORD);
    await page.click("text=I agree");
    await page.click("button");
    await sees(3);
    await page.click("text=Signed in as");
    await sees(4);
    await page.locator("select").last().selectOption("Circle");
    await page.locator("button").last().click();
    await sees(5);
    await page.goto(await page.getAttribute("text=Ticket", "href"));
    await sees(6);
    await page.reload();
    await sees(7);
    await page.fill("input", "By the aisle");
    await page.keyboard.press("Enter");
    // Chromium drops a close that comes in the middle of a navigation.
    await page.getByText("Noted").waitFor();
    await sees(8);
    await page.close();
  });

  expect(terminal).toMatch(
    /5\. Book \(Macbeth\)\n│ request: POST \/book \(303[\s\S]*│ sql: select seats_left[\s\S]*~ shows seats_left=1 → 0/,
  );
  const tablesByStep = ({ steps }) =>
    steps.map(({ changes }) =>
      changes
        .map(({ table }) => table)
        .sort()
        .join(),
    );
  expect(tablesByStep(result)).toEqual(["", "", "sessions,users", "", "shows,tickets", "", "", "tickets"]);
  expect(result).toMatchObject({ driver: "person", restore: { status: "exact" }, findings: [] });
  const report = (file: string) => readFileSync(join(app.root, "reports", result.run, file), "utf8");
  expect(report("user.md")).toMatch(/watched by a person/i);

  const source = app.read(journey.file);
  expect(source).toContain('await page.getByLabel("Email").fill(actor.email);');
  expect(source).toContain(
    'page.getByRole("listitem").filter({ hasText: "Macbeth" }).getByRole("button", { name: "Book" }).click()',
  );
  expect(source).not.toMatch(/robin|quill|[0-9a-f]{8}-|127\.0\.0\.1/i);
  for (const kept of [source, terminal, report("result.json"), report("report.html")])
    expect(kept).not.toContain("kestrel");

  const swept = JSON.parse(
    (await app.gauntlet(["sweep", "--journey", journey.name, "--depth", "surface", "--json"])).stdout,
  );
  expect(swept.steps.flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(tablesByStep(swept)).toEqual(tablesByStep(result));
  expect(swept.steps[4].changes.find(({ table }) => table === "tickets").rows[0].after.area).toBe("Circle");
});

test("Ctrl-C ends the watch well, and an existing account's credentials are left to variables", async () => {
  const app = ticketApp({ "gauntlet.config.ts": TICKET_CONFIG });
  const { result, journey } = await watched(app.root, async (page, sees, stop) => {
    await page.goto("/login");
    await sees(2);
    await page.fill("[name=email]", "office@theatre.test");
    await page.fill("[name=password]", "open sesame 4711");
    await page.keyboard.press("Enter");
    await sees(3);
    stop.abort();
  });
  expect(result.steps.map(({ title }) => title)).toEqual(["Go to /", "Go to /login", "Sign in"]);
  expect(result.doubts.join()).not.toContain("stopped");
  expect(result.restore.status).toBe("exact");
  expect(journey.variables).toEqual(["JOURNEY_EMAIL", "JOURNEY_PASSWORD"]);
  expect(app.read(journey.file)).not.toMatch(/office|sesame/);
});

test.runIf(process.platform === "linux")("with no display it says so", async () => {
  const { exitCode, all } = await ticketApp({ "gauntlet.config.ts": TICKET_CONFIG }).gauntlet(["watch"], {
    DISPLAY: "",
    WAYLAND_DISPLAY: "",
  });
  expect([exitCode, all]).toEqual([2, expect.stringContaining("There is no display")]);
});

test.each(["../escape", "mine"])("the name %s is refused before the browser opens", async (name) => {
  const app = ticketApp({ "gauntlet.config.ts": TICKET_CONFIG, "journeys/mine.ts": "export const helper = 1;" });
  await expect(watch({ config: app.root, name })).rejects.toMatchObject({ exitCode: 64 });
});
