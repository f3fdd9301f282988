/** A step is named after the last thing that the person did in it. */
import { clip } from "../../support/text/words.ts";
import type { Handle, Move } from "./moves.ts";

const MAX_TITLE_LENGTH = 60;

/** `hide` takes the secrets out, which has to come before any cut. */
export function titleOf(move: Move, hide: (text: string) => string): string {
  return clip(hide(wordsFor(move)), MAX_TITLE_LENGTH);
}

function wordsFor(move: Move): string {
  switch (move.type) {
    case "click":
      return move.handle.role === "link"
        ? `Open ${nameOf(move.handle)}`
        : move.handle.role === "button"
          ? nameOf(move.handle)
          : `Click ${nameOf(move.handle)}`;
    case "enter":
      return move.submits || `Enter ${nameOf(move.handle)}`;
    case "check":
      return `${move.checked ? "Tick" : "Untick"} ${nameOf(move.handle)}`;
    case "fill":
    case "select":
    case "upload":
      return `Set ${nameOf(move.handle)}`;
    case "goto":
      return `Go to ${new URL(move.url).pathname}`;
    case "mail-link":
      return "Follow the link in the mail";
    case "reload":
      return "Reload";
    case "back":
    case "forward":
      return `Go ${move.type}`;
  }
}

function nameOf({ by, text, within }: Handle): string {
  const name = by === "css" ? "the page" : text;
  return within ? `${name} (${within.text})` : name;
}
