/** The two tabs and the brief that they hold. */
import type { Draft } from "../../draft-form.ts";
import { byId, control, valuesOf } from "./dom.ts";

const TEXT_FIELDS = ["goal", "mode", "work_type", "references", "constraints", "boundaries", "harness"] as const;
const TOGGLES = ["status_page", "baseline_check"] as const;

export type FormState = Record<string, string | boolean>;

export function readForm(): FormState {
  return { ...valuesOf(TEXT_FIELDS), ...Object.fromEntries(TOGGLES.map((id) => [id, control(id).checked])) };
}

export function showTab(tab: "describe" | "form"): void {
  for (const name of ["describe", "form"]) {
    byId(`${name}-tab`).ariaSelected = String(name === tab);
    byId(`${name}-pane`).hidden = name !== tab;
  }
  byId("draft").hidden = tab !== "describe";
  byId("selftest").hidden = tab !== "describe";
  byId("generate").hidden = tab !== "form";
}

function chosenKind(id: string): string | undefined {
  return byId<HTMLSelectElement>(id).selectedOptions[0]?.dataset.kind;
}

function followTarget(): void {
  const isChat = chosenKind("harness") === "chat";
  control("status_page").disabled = isChat;
  byId("chat-hint").hidden = !isChat;
}

/** Once the user has set the baseline check, the work type no longer does. */
let baselineChosen = false;

function followWorkType(): void {
  if (!baselineChosen) control("baseline_check").checked = chosenKind("work_type") === "scored";
}

export function fillFromDraft(draft: Draft): void {
  for (const id of TEXT_FIELDS) {
    const value = draft[id];
    // A field that the draft leaves empty keeps what the user typed, but not what an earlier draft put there.
    if (value || control(id).classList.contains("drafted")) control(id).value = value ?? "";
    control(id).classList.toggle("drafted", Boolean(value));
  }
  followTarget();
  followWorkType();
  showTab("form");
}

export function watchForm(onEdit: () => void): void {
  byId("describe-tab").addEventListener("click", () => showTab("describe"));
  byId("form-tab").addEventListener("click", () => showTab("form"));
  byId("harness").addEventListener("input", followTarget);
  byId("work_type").addEventListener("input", followWorkType);
  byId("baseline_check").addEventListener("input", () => {
    baselineChosen = true;
  });
  byId("brief").addEventListener("input", ({ target }) => {
    if (target instanceof HTMLElement) target.classList.remove("drafted");
    onEdit();
  });
  followTarget();
}
