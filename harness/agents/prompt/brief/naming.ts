/** One field has three names: a key in the API, a variable in the shell and a label on the page. An error uses its reader's. */

export type Naming = (field: string) => string;

const FORM_LABELS = {
  description: "What do you want?",
  goal: "Goal",
  mode: "Mode",
  work_type: "Work type",
  references: "References",
  constraints: "Constraints",
  boundaries: "Hard boundaries",
  harness: "Target harness",
  baseline_check: "Baseline check beside every score",
  status_page: "Structured status page (progress.html)",
};

const CONFIG_LABELS = {
  provider: "Provider",
  vllm_url: "Endpoint",
  api_key: "API key",
  model: "Model",
  temperature: "Temperature",
  max_tokens: "Max tokens",
  timeout: "Timeout (seconds)",
  enable_thinking: "Thinking",
};

export const LABELS = { ...FORM_LABELS, ...CONFIG_LABELS, token: "This server asks for its token" };
export type FieldName = keyof typeof LABELS;

export const asKey: Naming = (field) => `"${field}"`;

export const asVariable: Naming = (field) => (field === "provider" ? "--provider" : `GAUNTLETX_${field.toUpperCase()}`);

export const asLabel: Naming = (field) => {
  const label = Object.entries(LABELS).find(([name]) => name === field)?.[1] ?? field;
  return field in CONFIG_LABELS ? `“${label}” under Config` : `“${label}”`;
};
