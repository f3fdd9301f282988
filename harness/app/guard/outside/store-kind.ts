/** What Gauntlet must know about a kind of store to keep commands away from the ones outside the sandbox. */
import type { Target } from "../../../project/target.ts";
import type { Environment, Variable } from "../visible-variables.ts";

export interface Address {
  host: string;
  port: number;
}

/** A variable that would lead out of the sandbox, and what it holds instead. */
export interface Redirect {
  name: string;
  /** Where the outside value was seen, as in `Variable`. */
  source: string;
  address: Address | undefined;
  /** `sandbox` holds the variables that name the sandbox's own store, such as DATABASE_URL and PGPORT. */
  value(sandbox: Environment): string | undefined;
}

export interface StoreKind {
  /** As messages name it. */
  name: string;
  /** The variable that gives the sandbox's URL. */
  variable: string;
  /** More for a fix that names the variable. It starts with a space. */
  advice?: string;
  usualPort: number;
  /** Matches the first bytes that a client sends, in hexadecimal. */
  greeting: RegExp;
  /** The address in a URL or a connection string that `text` holds. */
  addressIn(text: string): Address | undefined;
  /** The address in a block of settings that gives the host, the port and the rest one by one. */
  addressInSettings(block: string): Address | undefined;
  /** Where the sandbox's own store is, for a process with these variables. */
  sandboxUrls(given: Environment, target: Target): (string | undefined)[];
  redirects(variables: Variable[], isThrowaway: boolean): Redirect[];
}
