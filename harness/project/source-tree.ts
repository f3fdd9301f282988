/** The project's own files, as far as they are worth reading. Nothing in them is run. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const MAX_ENTRIES = 20_000;
const MAX_FILE_BYTES = 300_000;
const NOT_THEIRS = /^(\..*|node_modules|vendor|venv|env|__pycache__|dist|build|target|coverage|tmp|log|reports)$/;
const SOURCE = /\.([cm]?[jt]sx?|py|rb|go|prisma|html?|erb|ejs|vue|svelte)$|database\.yml$/;
const NOT_THE_APP =
  /(^|\/)(tests?|spec|e2e|__tests__|journeys|stations)\/|[._](test|spec)\.|(^|\/)(playwright|gauntlet)\.config\./;

export interface Sighting {
  file: string;
  /** The pattern's first group, or the whole match. */
  text: string;
}

export class SourceTree {
  /** Relative, with forward slashes, shallowest first. */
  readonly files: string[] = [];
  readonly folders: string[] = [];
  readonly #root: string;
  readonly #texts = new Map<string, string>();

  constructor(root: string) {
    this.#root = root;
    const queue = [""];
    for (const folder of queue) {
      if (this.files.length + this.folders.length > MAX_ENTRIES) break;
      for (const entry of orNothing(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
        const path = `${folder}${entry.name}`;
        if (!entry.isDirectory()) this.files.push(path);
        else if (!NOT_THEIRS.test(entry.name) && !this.#isEnvironment(path)) {
          this.folders.push(path);
          queue.push(`${path}/`);
        }
      }
    }
  }

  /** A Python environment may have any name. */
  #isEnvironment(folder: string): boolean {
    return this.has(`${folder}/pyvenv.cfg`) || this.has(`${folder}/conda-meta`);
  }

  /** A folder that is left out of this tree, such as an installed package. */
  under(folder: string): SourceTree {
    return new SourceTree(join(this.#root, folder));
  }

  has(path: string): boolean {
    return orNothing(() => statSync(join(this.#root, path))) !== undefined;
  }

  find(pattern: RegExp): string | undefined {
    return this.files.find((file) => pattern.test(file));
  }

  /** Empty for a file that is missing, unreadable or too large to have been typed. */
  read(file: string): string {
    const path = join(this.#root, file);
    const readable = (): string | undefined => {
      const stats = statSync(path);
      return stats.isFile() && stats.size <= MAX_FILE_BYTES ? new TextDecoder().decode(readFileSync(path)) : undefined;
    };
    const text = this.#texts.get(file) ?? orNothing(readable)?.replaceAll("\r\n", "\n") ?? "";
    this.#texts.set(file, text);
    return text;
  }

  /** Every match of a global pattern in the app's source. */
  search(pattern: RegExp, inFiles: RegExp = SOURCE): Sighting[] {
    return this.files
      .filter((file) => inFiles.test(file) && !NOT_THE_APP.test(file))
      .flatMap((file) => [...this.read(file).matchAll(pattern)].map((match) => ({ file, text: match[1] ?? match[0] })));
  }
}

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
