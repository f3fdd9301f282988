/** The text of the first config and the first journey. */
import { comment, indent, literal } from "../../support/text/code.ts";
import type { Guess } from "./guess.ts";
import { Code } from "./origin-variables.ts";
import type { Survey } from "./survey.ts";

export const FIRST_JOURNEY = "first-visit";

const STOP = "echo Switch on the commands in gauntlet.config.ts, once the app reads DATABASE_URL.; exit 1";

type Value = true | string | string[] | Record<string, string> | Code;

export function configSource(found: Survey): string {
  const { command, url, ready, state, workers, env, setup, locale, timezoneId, followsSandbox } = found;
  const guessed = settings({ command, url, ready, state, workers, env });
  const app = command
    ? guessed
    : [comment("Not found. It must stay in the foreground, and listen on PORT."), 'command: "npm start",', ...guessed];
  const database = setup
    ? settings({ setup })
    : [comment('If the app does not make its own tables, add setup: "a command that migrates DATABASE_URL".')];
  const context = settings({ locale, timezoneId });
  const local = followsSandbox
    ? [...block("app", app), ...block("database", database)]
    : [
        comment(
          "Nothing shows that the app and its migrations read DATABASE_URL, so they might use your own database.",
        ),
        comment("Make sure that they read it, or the variables that a command exports."),
        comment("Then take the // off the commands, and delete the first `command`."),
        ...block("app", [`command: ${literal(STOP)},`, ...app.map(switchedOff)]),
        ...block("database", database.map(switchedOff)),
      ];
  const targets = [
    comment("A new Postgres for each run. The app gets PORT and DATABASE_URL."),
    ...block("local", [...local, ...settings({ redis: found.redis })]),
  ];
  const config = [
    ...settings({ specs: found.specs }),
    ...block("targets", targets),
    ...(context.length > 0 ? block("browser", block("context", context)) : []),
  ];
  return `import { defineConfig } from "gauntlet-harness";\n\nexport default defineConfig({\n${indent(config).join("\n")}\n});\n`;
}

export function codeOf(value: Value): string {
  if (value === true) return "true";
  if (typeof value === "string") return literal(value);
  if (value instanceof Code) return value.text;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  const entries = Object.entries(value).map(
    ([name, text]) => `${/^[a-z]\w*$/i.test(name) ? name : literal(name)}: ${literal(text)}`,
  );
  return `{ ${entries.join(", ")} }`;
}

function settings(guesses: Record<string, Guess<Value> | undefined>): string[] {
  return Object.entries(guesses).flatMap(([key, guess]) =>
    guess ? [`${key}: ${codeOf(guess.value)}, ${comment(`from ${guess.from}`)}`] : [],
  );
}

function block(key: string, lines: string[]): string[] {
  return [`${key}: {`, ...indent(lines), "},"];
}

function switchedOff(line: string): string {
  return line.startsWith("//") ? line : comment(line);
}

export function journeySource({ signUp }: Survey): string {
  return `// A start. Add the steps that matter most, or have \`gauntlet watch\` save them from your clicks.
import { defineJourney } from "gauntlet-harness";

export default defineJourney("${FIRST_JOURNEY}", async ({ step, page${signUp ? ", actor" : ""} }) => {
  await step("Open the home page", () => page.goto("/"));
${signUp ? signUpStep(signUp.value) : ""}});
`;
}

/** The form has not been seen yet, so its fields are told apart as the journey runs. */
function signUpStep(path: string): string {
  return `
  await step("Sign up", async () => {
    await page.goto(${literal(path)});
    const form = page.locator("form", { has: page.locator("[type=password], [type=email], [name*=email i], [name*=name i]") }).first();
    await form.waitFor();
    for (const field of await form.locator("input:visible").all()) {
      const hint = \`\${await field.getAttribute("type")} \${await field.getAttribute("name")} \${await field.getAttribute("id")}\`;
      if (/^checkbox/.test(hint)) await field.check();
      else if (/password/i.test(hint)) await field.fill(actor.password);
      else if (/email/i.test(hint)) await field.fill(actor.email);
      else if (/user.?name|login/i.test(hint)) await field.fill(actor.username);
      else if (/name/i.test(hint)) await field.fill(actor.name);
    }
    await form.locator("button:not([type=button]), [type=submit]").first().click();
  });
`;
}
