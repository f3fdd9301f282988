/**
 * Drafts the form with no model. Keywords cannot tell an order from the subject of the work, so only the plainest
 * phrasings count, and the first sentence is always the goal. Whatever is unsure stays in the goal, as it was typed.
 */
import { MAX_CHARS } from "./brief/fields.ts";
import { hintedWorkTypes } from "./brief/work-types.ts";
import { sentencesOf } from "./reply/fit-to-target.ts";

const IMPROVES =
  /^(?:please )?(?:improve|polish|fix|refactor|redesign|speed up|optimi[sz]e) (?:my|our|this|the existing)\b/i;
const ACTS = "(?:deploy|publish|push|commit|install|touch|modify|change|edit|use|call|spend)";
const FORBIDS = new RegExp(
  `^(?:(?:never|do not|don['’]t) ${ACTS}|it must (?:not|never)|local only|no deploy\\w*)\\b`,
  "i",
);
const CONSTRAINS = /^(?:it (?:must(?! not| never)|has to)|must use|only use|use only)\b/i;
/** "Never touch a spreadsheet again" is what the product promises. */
const SLOGAN = /\bagain\W*$/i;

const isOrder = (sentence: string): boolean => CONSTRAINS.test(sentence) || FORBIDS.test(sentence);

/** Half a sentence must not move: one that opens a list, a quotation or a bracket, or that the next piece goes on with. */
function isWhole(sentence: string, next = ""): boolean {
  const isOpen = /[:,;]$/.test(sentence) || /["“”(]/.test(sentence.replace(/"[^"]*"|“[^”]*”|\([^)]*\)/g, ""));
  return !isOpen && (isOrder(next) || !/^\p{Ll}/u.test(next));
}

export function draftFromKeywords(description: string): string {
  const later = sentencesOf(description)
    .slice(1)
    .map((sentence) => sentence.trim())
    .filter((sentence, index, all) => isWhole(sentence, all[index + 1]));
  const opening = (clue: RegExp, maxChars: number): string => {
    const text = later.filter((sentence) => clue.test(sentence) && !SLOGAN.test(sentence)).join("\n");
    return text.length <= maxChars ? text : "";
  };
  const [hinted, ...others] = hintedWorkTypes(description);
  return JSON.stringify({
    goal: description,
    mode: IMPROVES.test(description) ? "polish" : "fresh",
    work_type: hinted && others.length === 0 ? hinted : "Auto",
    constraints: opening(CONSTRAINS, MAX_CHARS.constraints),
    boundaries: opening(FORBIDS, MAX_CHARS.boundaries),
  });
}
