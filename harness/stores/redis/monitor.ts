/**
 * Hears every command that Redis runs for the app, in order, including those that a Lua script calls. This is how the
 * store knows which keys to look at, and how jobs are seen.
 */
import { RigFault } from "../../support/errors.ts";
import { within } from "../../support/process/within.ts";
import type { Connection, Reply } from "./connection.ts";

const LINE = /^[\d.]+ \[(\d+) (\S+)\] /;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", a: "\x07", b: "\b" };
const CATCH_UP_MS = 30_000;

export interface Heard {
  database: number;
  /** In lower case. */
  name: string;
  args: string[];
}

interface KeyPlaces {
  first: number;
  last: number;
  step: number;
}

export class Monitor {
  readonly #own: Connection;
  readonly #writers: Map<string, KeyPlaces>;
  readonly #listeners: ((heard: Heard) => void)[] = [];
  readonly #marks = new Map<string, () => void>();
  #marksSent = 0;

  private constructor(own: Connection, writers: Map<string, KeyPlaces>) {
    this.#own = own;
    this.#writers = writers;
  }

  /** What is sent on `own` is not passed on to the listeners. */
  static async start(own: Connection, listening: Connection): Promise<Monitor> {
    const monitor = new Monitor(own, writersIn((await own.send(["COMMAND"])) as Reply[][]));
    const ownAddress = /\baddr=(\S+)/.exec(String(await own.send(["CLIENT", "INFO"])))?.[1];
    await listening.monitor((line) => {
      const [head, database, client] = LINE.exec(line) ?? [];
      if (head === undefined) return;
      if (client === ownAddress) return monitor.#marks.get(line.slice(head.length))?.();
      const [name = "", ...args] = wordsIn(line.slice(head.length));
      const heard = { database: Number(database), name: name.toLowerCase(), args };
      for (const listener of monitor.#listeners) listener(heard);
    });
    return monitor;
  }

  listen(listener: (heard: Heard) => void): void {
    this.#listeners.push(listener);
  }

  /** Where the server cannot say which arguments are keys, all of them may be. */
  keysWrittenBy({ name, args }: Heard): string[] {
    const places = this.#writers.get(name);
    if (!places) return [];
    const last = places.last < 0 ? args.length + 1 + places.last : places.last;
    return args.filter((_, at) => at + 1 >= places.first && at < last && (at + 1 - places.first) % places.step === 0);
  }

  /** Resolves once everything that the server has run so far has been heard. */
  async catchUp(): Promise<void> {
    const mark = `gauntlet-${this.#marksSent++}`;
    const line = `"ECHO" "${mark}"`;
    const heard = new Promise<true>((resolve) => this.#marks.set(line, () => resolve(true)));
    await this.#own.send(["ECHO", mark]);
    const isHeard = await within(CATCH_UP_MS, heard);
    this.#marks.delete(line);
    if (isHeard) return;
    throw new RigFault({
      seen: "Gauntlet no longer hears what the throwaway Redis does, so it cannot rewind it.",
      fix: "Keep the app from closing other clients' connections.",
    });
  }
}

/** The quoted words of a MONITOR line, as Latin-1 strings. */
export function wordsIn(text: string): string[] {
  const unescaped = text.replace(/\\(x[\da-f]{2}|.)|"/g, (_, code?: string) => {
    // No byte has this code, so it can stand for the quotes that end words.
    if (code === undefined) return "\u0100";
    return code.length === 3 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code);
  });
  return unescaped.split("\u0100").filter((_, index) => index % 2 === 1);
}

/** From the server's own table of commands. One with subcommands, such as XGROUP, has its flags on those. */
function writersIn(commands: Reply[][]): Map<string, KeyPlaces> {
  const writes = (command: Reply[]): boolean =>
    (command[2] as string[]).includes("write") || ((command[9] ?? []) as Reply[][]).some(writes);
  return new Map(
    commands.filter(writes).map(([name, , flags, first, last, step]) => {
      const areKnown = Number(first) > 0 && !(flags as string[]).includes("movablekeys");
      const places = areKnown ? { first, last, step } : { first: 1, last: -1, step: 1 };
      return [String(name).toLowerCase(), places as KeyPlaces];
    }),
  );
}
