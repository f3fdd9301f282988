/** Something that an observer has seen begin and not yet end. */
export interface Work {
  kind: "statement" | "transaction" | "outbound" | "mail" | "job";
  /** For a wait that has to say what it is waiting for. */
  description: string;
  since: number;
}
