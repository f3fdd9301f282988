/** A move is one thing that the person did with their hands. A turn is the moves up to one that sets machinery off. */

/** How a journey finds an element again. */
export interface Handle {
  by: "role" | "label" | "placeholder" | "test-id" | "text" | "css";
  /** Empty for a role with no name. */
  text: string;
  role?: string;
  exact?: boolean;
  /** The row or card that it sits in, when the page has others like it. */
  within?: { role?: string; css: string; text: string };
  /** Its place among its twins, when nothing else tells them apart. */
  nth?: number;
  /** The way to it that quotes nothing from the page. */
  fallback: string;
}

export interface Field {
  /** The input's type. */
  type: string;
  /** Its name, id, autocomplete hint and label. */
  names: string[];
}

/** `at` is in milliseconds since the epoch. */
export type Move = { at: number } & (
  | { type: "click"; handle: Handle }
  | { type: "enter"; handle: Handle; submits?: string }
  | { type: "fill"; handle: Handle; value: string; field: Field }
  | { type: "check"; handle: Handle; checked: boolean }
  | { type: "select"; handle: Handle; labels: string[] }
  | { type: "upload"; handle: Handle; files: string[] }
  | { type: "goto"; url: string }
  | { type: "mail-link"; subject: string; index: number }
  | { type: "reload" | "back" | "forward" }
);

export interface Turn {
  title: string;
  /** When its last move was made. */
  at: number;
  moves: Move[];
}

export type PageNews =
  | Move
  /** The page itself is going to another. */
  | { type: "depart" }
  /** Where a click could have led from the page that is being left. */
  | { type: "links"; links: Link[] }
  | { type: "arrive"; at: number; how: NavigationTimingType; entry: number };

export interface Link {
  url: string;
  handle: Handle;
}
