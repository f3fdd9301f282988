/**
 * A list that workers take jobs from, as Sidekiq, RQ and Celery do. A job leaves the list as a worker takes it, and from
 * then on only RQ shows that it is running. The job's own text tells which library it is.
 */
import { asUtf8, stringsOf } from "../connection.ts";
import type { Heard } from "../monitor.ts";
import { type Ask, type Job, MAX_PENDING, type Pending, type Queue } from "./queue.ts";

const WAITS = /^(?:b[lr]pop|brpoplpush|blmove)$/;
const TAKES = /^(?:[lr]pop|rpoplpush|lmove)$/;
/** Sidekiq's, RQ's, Resque's and Laravel's. */
const QUEUE_NAME = /(?:^|[:_-])queues?:(?!.*:(?:intermediate|notify)$)(.+)$/;
const RQ = "rq:queue:";

/** The lists that a command shows to be queues. */
export function queueListsIn({ name, args }: Heard): string[] {
  if (WAITS.test(name)) return name.endsWith("pop") ? args.slice(0, -1) : args.slice(0, 1);
  const [key = ""] = args;
  return (TAKES.test(name) || /^[lr]push$/.test(name)) && QUEUE_NAME.test(key) ? [key] : [];
}

export class ListQueue implements Queue {
  readonly name: string;
  readonly keys: string[];
  hasWorker = false;
  readonly #list: string;
  #latest: Job | undefined;

  constructor(list: string) {
    this.#list = list;
    // Celery adds two control characters and a priority to a queue's name.
    this.name = asUtf8(QUEUE_NAME.exec(list)?.[1] ?? list).replace(/\p{Cc}+/gu, " ");
    this.keys = list.startsWith(RQ) ? [list, `rq:wip:${list.slice(RQ.length)}`] : [list];
  }

  hear({ name, args }: Heard): Job | undefined {
    this.hasWorker ||= (WAITS.test(name) || TAKES.test(name)) && args.includes(this.#list);
    const [key, item = ""] = args;
    if (key !== this.#list || !/^[lr]push$/.test(name)) return undefined;
    this.#latest = { queue: this.name, isWatched: false, again: () => [[name, key, item]], ...this.#recognise(item) };
    return this.#latest;
  }

  async pending(ask: Ask): Promise<Pending[]> {
    const [length, running] = await ask([
      ["LLEN", this.#list],
      ...this.keys.slice(1).map((started) => ["ZRANGE", started, 0, MAX_PENDING]),
    ]);
    const waiting = Array.from({ length: Math.min(Number(length) || 0, MAX_PENDING) }, (_, index) => String(index));
    return [
      ...waiting.map((id): Pending => ({ id, state: "waiting" })),
      ...stringsOf(running).map((id): Pending => ({ id, state: "running" })),
    ];
  }

  limit(): string | undefined {
    if (!this.#latest) return undefined;
    return this.#latest.comesTwice === "unknown"
      ? "Gauntlet does not know this kind of queue. It waits until the list is empty, and delivers no job twice."
      : `${this.#latest.library}'s retries and scheduled jobs are not waited for, and a killed worker's job is not queued again.`;
  }

  #recognise(item: string): Pick<Job, "name" | "library" | "comesTwice"> {
    const field = (name: string): string | undefined =>
      new RegExp(`"${name}": ?"([^"\\\\]{1,200})"`).exec(asUtf8(item))?.[1];
    if (this.#list.startsWith(RQ)) return { name: "", library: "RQ", comesTwice: "if set" };
    if (field("jid")) return { name: field("wrapped") ?? field("class") ?? "", library: "Sidekiq", comesTwice: "yes" };
    if (field("delivery_tag")) return { name: field("task") ?? "", library: "Celery", comesTwice: "if set" };
    return { name: "", library: "a list", comesTwice: "unknown" };
  }
}
