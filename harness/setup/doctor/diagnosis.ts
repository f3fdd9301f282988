import { GauntletError, messageOf } from "../../support/errors.ts";

export const PARTS = ["Node", "Project", "Browser", "Postgres", "Redis", "Rights", "App"] as const;
export type Part = (typeof PARTS)[number];

/** A `note` limits what a sweep can show, but stops none. A part is `skipped` when it could not, or must not, be tried. */
export interface Diagnosis {
  part: Part;
  status: "ok" | "note" | "wrong" | "skipped";
  seen: string;
  fix?: string;
}

export function wrong(part: Part, error: unknown): Diagnosis {
  if (!(error instanceof GauntletError)) {
    return { part, status: "wrong", seen: messageOf(error), fix: "Put that right, and run `gauntlet doctor` again." };
  }
  const { seen, why, fix } = error.explanation;
  return { part, status: "wrong", seen: why ? `${seen}\n${why}` : seen, fix };
}

/** `test` says what it saw, or throws as a sweep would. */
export async function examine(part: Part, test: () => Promise<string>): Promise<Diagnosis> {
  try {
    return { part, status: "ok", seen: await test() };
  } catch (error) {
    return wrong(part, error);
  }
}
