/** A stream that a consumer group reads. An entry is running from when it is read until it is acknowledged. */
import { asUtf8, pairsOf, type Reply } from "../connection.ts";
import type { Heard } from "../monitor.ts";
import type { Ask, Job, Pending, Queue } from "./queue.ts";

export function groupStreamsIn({ name, args }: Heard): string[] {
  if (name !== "xreadgroup") return [];
  const keysAndIds = args.slice(args.findIndex((word, at) => at > 2 && /^streams$/i.test(word)) + 1);
  return keysAndIds.slice(0, keysAndIds.length / 2);
}

export class StreamQueue implements Queue {
  readonly name: string;
  readonly keys: [string];
  hasWorker = true;

  constructor(stream: string) {
    this.name = asUtf8(stream);
    this.keys = [stream];
  }

  hear({ name, args }: Heard): Job | undefined {
    if (name !== "xadd" || args[0] !== this.keys[0]) return undefined;
    return { queue: this.name, name: "", library: "a stream", comesTwice: "unknown", isWatched: true, again: () => [] };
  }

  async pending(ask: Ask): Promise<Pending[]> {
    const [groups] = await ask([["XINFO", "GROUPS", this.keys[0]]]);
    return (Array.isArray(groups) ? groups : []).flatMap((group): Pending[] => {
      const facts = new Map(pairsOf(group as Reply[]));
      const id = `${facts.get("name")} ${facts.get("last-delivered-id")}`;
      if (Number(facts.get("pending")) > 0) return [{ id, state: "running" }];
      return Number(facts.get("lag")) > 0 ? [{ id, state: "waiting" }] : [];
    });
  }

  limit(): string {
    return "It is a stream. Its entries are waited for, but none is delivered twice or claimed from a killed worker.";
  }
}
