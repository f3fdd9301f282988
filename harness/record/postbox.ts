/** The mail and provider calls of the current state. A rewind takes back those that were made after its checkpoint. */

import type { HistoryEvent, MailEvent, OutboundEvent } from "../model/events.ts";
import type { Mailbox, Outbound } from "../project/journey.ts";
import { poll } from "../support/process/poll.ts";

export type Sent = readonly (MailEvent | OutboundEvent)[];

export class Postbox {
  #sent: (MailEvent | OutboundEvent)[] = [];

  readonly outbound: Outbound = {
    calls: (provider) =>
      this.#sent.filter((event) => event.kind === "outbound").filter((call) => !provider || call.provider === provider),
  };

  notice(event: HistoryEvent): void {
    if (event.kind === "mail" || event.kind === "outbound") this.#sent.push(event);
  }

  save(): Sent {
    return [...this.#sent];
  }

  rewind(sent: Sent): void {
    this.#sent = [...sent];
  }

  mailbox(owner: string, waiting: { timeoutMs: number; signal: AbortSignal }): Mailbox {
    const all = (): MailEvent[] => this.#sent.filter((event) => event.kind === "mail");
    return {
      all,
      async waitFor({ to = owner, subject = "" } = {}) {
        const matches = (mail: MailEvent): boolean =>
          mail.to.some((address) => address.toLowerCase() === to.toLowerCase()) &&
          (typeof subject === "string" ? mail.subject.includes(subject) : mail.subject.search(subject) >= 0);
        const found = await poll(() => all().findLast(matches), { ...waiting, everyMs: 10 });
        if (found) return found;
        throw new Error(
          `No such mail reached ${to} in ${waiting.timeoutMs} ms (${all().length} caught in all). Is \`mail\` set on the target?`,
        );
      },
    };
  }
}
