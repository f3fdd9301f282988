/** One test of a Playwright spec file, taken as a journey. It is plain data: the project's own Playwright plays it. */
import type { Journey } from "./journey.ts";

/** Stands between the file, the groups and the title in a test's name. */
export const NAME_SEPARATOR = " › ";

/** How to start the project's own Playwright. The paths are absolute. */
export interface SpecRunner {
  /** The package that the specs import their `test` from. */
  entry: string;
  cli: string;
  cwd: string;
  config?: string;
  /** A spec that the config's own patterns leave out, such as one in journeys/. */
  strayFile?: string;
}

/** The app as the Playwright config knows it. */
export interface UsualServer {
  url?: string;
  /** What its `webServer` would be given, beyond what it inherits. */
  env: Record<string, string>;
  /** The commands of any further `webServer`. */
  others: string[];
}

export interface SpecTest {
  kind: "journey";
  /** `e2e/cart.spec.ts › Cart › adds a mug` */
  name: string;
  /** Relative to the project's root. */
  file: string;
  runner: SpecRunner;
  /** The Playwright project that it runs in. */
  project: string;
  /** The other projects that have it, in which it is not played. */
  otherProjects: string[];
  /** Its groups and title, after those of the earlier tests of its serial group, which it needs. */
  titlePaths: string[][];
  server: UsualServer;
  /** The spec or its saved login names the server's address, so the browser has to stay on it. */
  keepsUrl: boolean;
}

/** Whatever can be played as a journey. */
export type Playable = (Journey & { file: string }) | SpecTest;

export function isSpec(journey: Playable): journey is SpecTest {
  return "runner" in journey;
}

export const SPEC_FILE: RegExp = /\.(spec|test)\.[cm]?[jt]sx?$/;
export const PLAYWRIGHT_CONFIG: RegExp = /(^|\/)playwright\.config\.[cm]?[jt]s$/;
