/**
 * The two tabs and the brief that they hold. What the user typed is never thrown away: it survives a reload, a draft
 * only offers to replace it, and when a recent prompt takes its place it is offered back.
 */
import type { Draft } from "../../draft-form.ts";
import { byId, chosenOption, control, labelOf, showOffer, valuesOf } from "./dom.ts";
import { recallTyped, remember } from "./storage.ts";

const TEXT_FIELDS = ["goal", "mode", "work_type", "references", "constraints", "boundaries", "harness"] as const;
const TOGGLES = ["status_page", "baseline_check"] as const;

export type FormState = Record<string, string | boolean>;
type Tab = "describe" | "form";

interface Offer {
  from: "The draft suggests" | "You had";
  value: string;
}

interface Kept {
  tab: Tab;
  values: FormState;
  /** The fields that hold a draft's value, untouched. */
  drafted: string[];
  offers: Record<string, Offer | undefined>;
  /** Once the user has set the baseline check, the work type no longer does. */
  baselineChosen: boolean;
}

const blank = readForm();
const kept = recallTyped<Kept>("form", { tab: "describe", values: {}, drafted: [], offers: {}, baselineChosen: false });
let onChange = (): void => {};

export function readForm(): FormState {
  return { ...valuesOf(TEXT_FIELDS), ...Object.fromEntries(TOGGLES.map((id) => [id, control(id).checked])) };
}

function writeForm(values: FormState): void {
  for (const [id, value] of Object.entries(values)) {
    if (typeof value === "boolean") control(id).checked = value;
    else control(id).value = value;
  }
}

function isUsers(id: string): boolean {
  const value = control(id).value.trim();
  return value !== blank[id] && !kept.drafted.includes(id);
}

function accept(id: string, { value }: Offer): void {
  kept.offers[id] = control(id).value ? { from: "You had", value: control(id).value } : undefined;
  control(id).value = value;
  noteEdit(id);
}

function dismiss(id: string): void {
  kept.offers[id] = undefined;
  save();
}

function render(): void {
  for (const name of ["describe", "form"]) {
    byId(`${name}-tab`).ariaSelected = String(name === kept.tab);
    byId(`${name}-pane`).hidden = name !== kept.tab;
  }
  byId("draft").hidden = kept.tab !== "describe";
  byId("generate").hidden = kept.tab !== "form";

  const isChat = chosenOption("harness")?.dataset.kind === "chat";
  control("status_page").disabled = isChat;
  byId("chat-hint").hidden = !isChat;
  if (!kept.baselineChosen) control("baseline_check").checked = isScored();

  for (const id of TEXT_FIELDS) {
    control(id).classList.toggle("drafted", kept.drafted.includes(id));
    const offer = kept.offers[id]?.value === control(id).value ? undefined : kept.offers[id];
    showOffer(
      id,
      offer && {
        text: `${offer.from}: ${offer.value}`,
        choices: { Swap: () => accept(id, offer), Dismiss: () => dismiss(id) },
      },
    );
  }
}

function isScored(): boolean {
  return chosenOption("work_type")?.dataset.kind === "scored";
}

function save(): void {
  render();
  kept.values = { ...readForm(), ...valuesOf(["description"]) };
  remember("form", kept);
  remember("form", kept, "sessionStorage");
  onChange();
}

function noteEdit(id: string): void {
  kept.drafted = kept.drafted.filter((drafted) => drafted !== id);
  kept.baselineChosen ||= id === "baseline_check";
  save();
}

function showTab(tab: Tab): void {
  kept.tab = tab;
  save();
}

export function fillFromDraft(draft: Draft): void {
  const usersFields = TEXT_FIELDS.filter(isUsers);
  kept.drafted = [];
  for (const id of TEXT_FIELDS) {
    const value = draft[id] ?? "";
    const isStated = value !== blank[id];
    if (usersFields.includes(id)) {
      if (isStated && value !== control(id).value) kept.offers[id] = { from: "The draft suggests", value };
    } else {
      control(id).value = value;
      if (isStated) kept.drafted.push(id);
    }
  }
  byId("draft-note").textContent = [
    draft.source === "template" ? "Drafted from keywords, because no model is configured." : "Drafted.",
    ...draft.shortened.map((id) => `“${labelOf(id)}” was cut to its limit.`),
    "Review the highlighted fields, then press Generate.",
  ].join(" ");
  showTab("form");
  control("goal").focus({ preventScroll: true });
  byId("brief").scrollIntoView();
}

/** `isSaved` says that the form on screen can be had again from the history. */
export function restoreForm(form: FormState, isSaved: boolean): void {
  for (const id of isSaved ? [] : TEXT_FIELDS.filter(isUsers)) {
    if (control(id).value !== form[id]) kept.offers[id] = { from: "You had", value: control(id).value };
  }
  writeForm(form);
  kept.drafted = [];
  kept.baselineChosen = form.baseline_check !== isScored();
  byId("draft-note").textContent = "";
  showTab("form");
}

/** Generating with the form as it stands turns the draft's suggestions down. */
export function settleDraft(): void {
  for (const id of TEXT_FIELDS) if (kept.offers[id]?.from === "The draft suggests") kept.offers[id] = undefined;
  byId("draft-note").textContent = "";
  save();
}

export function watchForm(onEdit: () => void): void {
  onChange = onEdit;
  byId("describe-tab").addEventListener("click", () => showTab("describe"));
  byId("form-tab").addEventListener("click", () => showTab("form"));
  for (const id of [...TEXT_FIELDS, ...TOGGLES, "description"]) byId(id).addEventListener("input", () => noteEdit(id));
  writeForm(kept.values);
  render();
}
