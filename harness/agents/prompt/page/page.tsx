/**
 * The page's fixed markup; client/ brings it to life. What both tabs need (the target, the status page, the config)
 * exists once, below whichever pane is open, so there are no copies to keep in step.
 */
import type { JSX } from "preact";
import { renderToString } from "preact-render-to-string";
import type { FieldName } from "../brief/naming.ts";
import { SCORED_WORK_TYPES, WORK_TYPES } from "../brief/work-types.ts";
import { Button, Choice, Field, ProviderChoice, TargetChoice, TextField, Toggle } from "./controls.tsx";

function Panes(): JSX.Element {
  return (
    <>
      <div role="tablist">
        <button type="button" role="tab" id="describe-tab" aria-controls="describe-pane" aria-selected="true">
          Describe it
        </button>
        <button type="button" role="tab" id="form-tab" aria-controls="form-pane" aria-selected="false">
          Form
        </button>
      </div>
      <div role="tabpanel" id="describe-pane" aria-labelledby="describe-tab">
        <TextField id="description" rows={6} hint="A browser kart racer. Local only, nothing deployed." />
      </div>
      <div role="tabpanel" id="form-pane" aria-labelledby="form-tab" hidden>
        <p id="draft-note" class="hint" role="status" />
        <TextField id="goal" rows={3} hint="The destination, not the route" />
        <div class="pair">
          <Choice
            id="mode"
            options={[
              ["fresh", "Start fresh"],
              ["polish", "Polish an existing build"],
            ]}
          />
          <Field id="work_type">
            <select id="work_type">
              {WORK_TYPES.map((type) => (
                <option data-kind={SCORED_WORK_TYPES.includes(type) ? "scored" : undefined}>{type}</option>
              ))}
            </select>
          </Field>
        </div>
        <TextField id="references" rows={2} hint="Real work, a test suite or a figure to beat" />
        <TextField id="constraints" rows={2} hint="Stack, length, budget" />
        <TextField id="boundaries" rows={2} hint="Crossing one is an automatic fail" />
        <Toggle id="baseline_check" />
      </div>
    </>
  );
}

function ConfigPanel(): JSX.Element {
  const input = (id: FieldName): JSX.Element => (
    <Field id={id}>
      <input id={id} spellcheck={false} autocomplete="off" list={id === "model" ? "models" : undefined} />
    </Field>
  );
  return (
    <details id="config">
      <summary>Config</summary>
      <p class="hint">
        The model that writes the prompt, not the one that runs it. Kept in this browser. Blank means the server's
        default.
      </p>
      <ProviderChoice />
      {input("vllm_url")}
      <Field id="api_key">
        <input id="api_key" type="password" autocomplete="off" />
      </Field>
      {input("model")}
      <datalist id="models" />
      <p>
        <Button id="list-models" label="List models" /> <span id="models-status" class="hint" role="status" />
      </p>
      <div class="pair">
        {input("temperature")}
        {input("max_tokens")}
        {input("timeout")}
        <Choice
          id="enable_thinking"
          options={[
            ["", "Default"],
            ["true", "On"],
            ["false", "Off"],
          ]}
        />
      </div>
    </details>
  );
}

function BriefColumn(): JSX.Element {
  return (
    <section class="card" id="brief" aria-label="Brief">
      <Panes />
      <TargetChoice />
      <p id="chat-hint" class="hint" hidden>
        A chat has no sub-agents, no unattended loop and no files. You get rounds in the conversation, and say
        "continue" to start each one.
      </p>
      <Toggle id="status_page" />
      <p class="actions">
        <Button id="draft" label="Draft the form →" primary />
        <Button id="generate" label="Generate" primary hidden />
        <Button id="selftest" label="Run self-test" />
      </p>
      <ConfigPanel />
    </section>
  );
}

function ResultColumn(): JSX.Element {
  return (
    <section id="output" aria-label="Result" tabindex={-1}>
      <form id="unlock" class="card" hidden>
        <Field id="token">
          <input id="token" type="password" autocomplete="off" />
        </Field>
        <button type="submit" class="primary">
          Unlock
        </button>
      </form>
      <p id="error" class="banner" role="alert" hidden />
      <p id="status" class="hint" role="status" />
      <details id="thinking" class="card" hidden>
        <summary>Thinking</summary>
        <pre id="reasoning" />
      </details>
      <article id="unfinished" class="card" hidden>
        <h2>Unfinished reply</h2>
        <pre id="live" />
      </article>
      <p id="stale" class="banner" hidden>
        <span id="stale-reason" /> <Button id="resubmit" label="Resubmit ↻" primary />
      </p>
      <div id="cards">
        <p class="empty">Describe what you want. The bar and a prompt ready to paste appear here.</p>
      </div>
      <section id="recent" class="card" hidden>
        <h2>Recent prompts</h2>
        <ol id="history" />
      </section>
    </section>
  );
}

export function renderPage(): string {
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Gauntlet prompt writer</title>
        <link rel="icon" href="data:," />
        <link rel="stylesheet" href="page.css" />
        <script type="module" src="client/main.js" />
      </head>
      <body>
        <header>
          <h1>Gauntlet prompt writer</h1>
          <p class="hint">One sentence in. Out comes a prompt with a bar that your agent cannot talk its way around.</p>
        </header>
        <main>
          <BriefColumn />
          <ResultColumn />
        </main>
        <p id="working" class="banner" hidden>
          <span id="doing" role="status" /> <Button id="stop" label="Stop" />
        </p>
        <footer class="hint">
          <span id="version" /> The Gauntlet Loop is Matt Shumer's method.
        </footer>
      </body>
    </html>
  );
  return `<!doctype html>${renderToString(page)}`;
}
