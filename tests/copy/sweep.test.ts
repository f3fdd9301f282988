import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { journeyOf, sweepable } from "../support/library.ts";
import { REPO, scratchFolder } from "../support/project.ts";
import { dumpOf, markedSource } from "./source.ts";

/** The coach comes after more members than are read before a run. */
const SCHEMA = `
  create table members (id serial primary key, email text not null, first_name text, last_name text, motto text,
    credit int not null, is_coach boolean not null default false);
  create table bookings (id serial primary key, member_id int not null references members, note text);
  insert into members (email, credit) select 'member' || n || '@gym.test', n % 7 from generate_series(1, 2500) n;
  insert into bookings (member_id) select n from generate_series(1, 50) n;
  insert into members values (default, 'zoe.okonkwo@gym.test', 'Zoe', 'Okonkwo', 'Recovering from a torn meniscus', 3, true);`;
const PERSONAL = /okonkwo|\bZoe\b|meniscus|gym\.test/i;

const CONFIG = `export default { targets: { copy: {
  app: { command: "node server.mjs" }, database: { copyOf: process.env.SOURCE }, settle: { lateWriteMs: 50 },
} } };`;
const JOURNEY = journeyOf(`
  await step("Join", async () => {
    await page.goto("/");
    await page.getByLabel("Email").fill(actor.email);
    await page.getByRole("button", { name: "join" }).click();
  }, { trials: false });
  await step("Book", () => page.getByRole("button", { name: "book" }).click());`);

test("a race is found on a copy, its source stays the same, and nobody's data is left behind", async () => {
  const source = await markedSource(SCHEMA);
  const before = await dumpOf(source.adminUrl);
  const project = sweepable({
    "gauntlet.config.ts": CONFIG,
    "server.mjs": readFileSync(join(import.meta.dirname, "gym-app.js"), "utf8"),
    "journeys/visit.ts": JOURNEY,
  });
  symlinkSync(join(REPO, "node_modules/nodemailer"), join(project.root, "node_modules/nodemailer"));
  const TMPDIR = scratchFolder({ isOpen: true });

  const result = await project.sweep([], { SOURCE: source.url, MAIL_HOST: "localhost", MAIL_PORT: "1", TMPDIR });

  expect(result.findings).toContainEqual(expect.objectContaining({ kind: "race", class: "confirmed", step: "Book" }));
  expect(result.status).toBe(1);
  expect(await dumpOf(source.adminUrl)).toBe(before);
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith("gauntlet-"))).toEqual([]);

  const [joining, booking] = result.steps;
  expect(joining.events).toContainEqual(expect.objectContaining({ kind: "mail", to: ["[private]"] }));
  expect(JSON.stringify(booking.events)).toContain("With [private]: [private]");
  const written = ["reports", "repros"].flatMap((folder) =>
    readdirSync(join(project.root, folder), { recursive: true }).map((file) => `${folder}/${file}`),
  );
  const texts = ["AUDIT.md", ...written].filter((file) => /\.(md|json|html|xml|yaml)$/.test(file));
  expect(texts.length).toBeGreaterThan(5);
  expect(texts.filter((file) => PERSONAL.test(project.read(file)))).toEqual([]);
  expect(result.stderr).not.toMatch(PERSONAL);
});
