/** The kind of work decides what a good bar looks like. */
import { plainWords } from "./targets.ts";

export const WORK_TYPES = [
  "Auto",
  "Game",
  "Website or app",
  "Writing",
  "Backend or code",
  "Design",
  "Marketing",
  "Research",
  "Other",
] as const;

export type WorkType = (typeof WORK_TYPES)[number];
export type KnownWorkType = Exclude<WorkType, "Auto">;

/** Their bar is usually a number, and a number can be met by accident. */
export const SCORED_WORK_TYPES: readonly WorkType[] = ["Backend or code", "Research"];

const CLUES: ReadonlyArray<[KnownWorkType, RegExp]> = [
  ["Game", /\b(?:game|fps|racer|platformer|roguelike|rpg|shooter)s?\b/],
  ["Research", /\b(?:research|study|experiment|hypothesis|classifier|dataset|forecast|literature)s?\b/],
  ["Marketing", /\b(?:marketing|campaign|advert|ad|slogan|tagline|seo)s?\b/],
  ["Writing", /\b(?:essay|post|article|story|novel|poem|speech|newsletter|chapter|letter)s?\b/],
  ["Design", /\b(?:logo|poster|icon|typeface|illustration|mockup|brand|design system)s?\b/],
  ["Backend or code", /\b(?:api|backend|cli|library|parser|compiler|database|server|migration|latency|bug|test)s?\b/],
  ["Website or app", /\b(?:website|site|app|dashboard|page|portfolio|shop|frontend|platform)s?\b/],
];

/** Takes the full name or either half of it: `code` is "Backend or code". */
export function findWorkType(name: string): WorkType | undefined {
  const words = plainWords(name);
  if (words === "web") return "Website or app";
  return WORK_TYPES.find((type) => [plainWords(type), ...plainWords(type).split(" or ")].includes(words));
}

/** What follows these is the subject of the work, or what it lacks: "a quiz about research", "a quiz with no ads". */
const END_OF_THE_THING = /[.!?]\s|\n|\b(?:about|with|without|no|not|never|that|which|where)\s/i;

/** The kinds of work that a goal hints at where it names the thing to make, the earliest first. */
export function hintedWorkTypes(goal: string): KnownWorkType[] {
  const words = plainWords(goal.trim().split(END_OF_THE_THING, 1).join(""));
  const found = CLUES.map(([type, clue]) => ({ type, at: words.search(clue) })).filter(({ at }) => at >= 0);
  return found.sort((a, b) => a.at - b.at).map(({ type }) => type);
}

/** The earliest hint wins, because a goal names the thing before its subject: "an essay about games". */
export function guessWorkType(goal: string): KnownWorkType {
  return hintedWorkTypes(goal)[0] ?? "Other";
}
