/**
 * The page's fixed markup; client/ brings it to life. What both tabs need (the target, the status page, the config)
 * exists once, below whichever pane is open, so there are no copies to keep in step.
 */
import type { JSX } from "preact";
import { renderToString } from "preact-render-to-string";
import { SCORED_WORK_TYPES, WORK_TYPES } from "../brief/work-types.ts";
import { Button, Choice, Field, TargetChoice, TextField, Toggle } from "./controls.tsx";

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
        <TextField
          id="description"
          label="What do you want?"
          rows={6}
          hint="A browser kart racer. Local only, nothing deployed."
        />
      </div>
      <div role="tabpanel" id="form-pane" aria-labelledby="form-tab" hidden>
        <TextField id="goal" label="Goal" rows={3} hint="The destination, not the route" />
        <div class="pair">
          <Choice
            id="mode"
            label="Mode"
            options={[
              ["fresh", "Start fresh"],
              ["polish", "Polish an existing build"],
            ]}
          />
          <Field id="work_type" label="Work type">
            <select id="work_type">
              {WORK_TYPES.map((type) => (
                <option data-kind={SCORED_WORK_TYPES.includes(type) ? "scored" : undefined}>{type}</option>
              ))}
            </select>
          </Field>
        </div>
        <TextField id="references" label="References" rows={2} hint="Real work, a test suite or a figure to beat" />
        <TextField id="constraints" label="Constraints" rows={2} hint="Stack, length, budget" />
        <TextField id="boundaries" label="Hard boundaries" rows={2} hint="Crossing one is an automatic fail" />
        <Toggle id="baseline_check" label="Baseline check beside every score" />
      </div>
    </>
  );
}

function ConfigPanel(): JSX.Element {
  const input = (id: string, label: string): JSX.Element => (
    <Field id={id} label={label}>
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
      <Choice
        id="provider"
        label="Provider"
        options={[
          ["", "Server default"],
          ["custom", "Custom endpoint"],
        ]}
      />
      {input("vllm_url", "Endpoint")}
      <Field id="api_key" label="API key">
        <input id="api_key" type="password" autocomplete="off" />
      </Field>
      {input("model", "Model")}
      <datalist id="models" />
      <p>
        <Button id="list-models" label="List models" /> <span id="models-status" class="hint" role="status" />
      </p>
      <div class="pair">
        {input("temperature", "Temperature")}
        {input("max_tokens", "Max tokens")}
        {input("timeout", "Timeout (seconds)")}
        <Choice
          id="enable_thinking"
          label="Thinking"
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
      <Toggle id="status_page" label="Structured status page (progress.html)" />
      <p class="actions">
        <Button id="draft" label="Draft the form →" primary />
        <Button id="generate" label="Generate" primary hidden />
        <Button id="stop" label="Stop" hidden />
        <Button id="selftest" label="Run self-test" />
      </p>
      <ConfigPanel />
    </section>
  );
}

function ResultColumn(): JSX.Element {
  return (
    <section id="output" aria-label="Result">
      <form id="unlock" class="card" hidden>
        <Field id="token" label="This server asks for its token">
          <input id="token" type="password" autocomplete="off" />
        </Field>
        <button type="submit" class="primary">
          Unlock
        </button>
      </form>
      <p id="error" class="banner" role="alert" hidden />
      <p id="stale" class="banner" hidden>
        Form changed since this prompt was generated. <Button id="resubmit" label="Resubmit ↻" primary />
      </p>
      <p id="status" class="hint" role="status" />
      <details id="thinking" class="card" hidden>
        <summary>Thinking</summary>
        <pre id="reasoning" />
      </details>
      <pre id="live" class="card" hidden />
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
        <footer class="hint">
          <span id="version" /> The Gauntlet Loop is Matt Shumer's method.
        </footer>
      </body>
    </html>
  );
  return `<!doctype html>${renderToString(page)}`;
}
