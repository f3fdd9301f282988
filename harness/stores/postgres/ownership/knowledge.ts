/**
 * What is known about who writes. It only grows. When it grows in a way that would have changed an earlier judgement,
 * `outdated` says so, and the journal is read again from its start.
 */
import type { Identity } from "../journal/store.ts";
import { Circle } from "./circle.ts";
import { Occasions } from "./occasions.ts";
import { Requests } from "./requests.ts";
import type { Origin } from "./writes.ts";

export class Knowledge {
  readonly identities: Map<string, Identity["kind"]> = new Map();
  readonly requests: Requests = new Requests();
  /** As `table.column`. Without `database.actors`, they are learnt from where the emails land. */
  readonly actorColumns: Set<string>;
  readonly learnsActorColumns: boolean;
  /** Rows that were inserted without an identity and were given one later. */
  readonly lateActors: Set<string> = new Set();
  /** The program that signed the actors up. Other people's requests go through it too. */
  readonly server: Circle = new Circle();
  /** Any program that writes the actors' rows, workers included. */
  readonly machinery: Circle = new Circle();
  /** Programs that write the actors' rows between the run's requests. */
  readonly background: Circle = new Circle();
  readonly occasions: Occasions = new Occasions(this);
  /** Connections that have written between the run's requests, and so were not opened for one. */
  readonly #residents = new Set<number>();
  #answers: [question: () => boolean, answer: boolean][] = [];
  #learnt = false;

  constructor(actorColumns: string[]) {
    this.actorColumns = new Set(actorColumns);
    this.learnsActorColumns = actorColumns.length === 0;
  }

  identityKind(value: string | null | undefined): Identity["kind"] | undefined {
    return value && value.length < 320 ? this.identities.get(value.trim().toLowerCase()) : undefined;
  }

  learn(facts: Set<string>, fact: string): void {
    if (!facts.has(fact)) this.#learnt = true;
    facts.add(fact);
  }

  observe(origin: Origin): void {
    for (const circle of [this.server, this.machinery, this.background]) circle.observe(origin);
    if (!this.isDuringRequest(origin)) this.#residents.add(origin.connection);
  }

  /** The origin has written what can only be the run's. */
  admit(origin: Origin): void {
    this.machinery.admit(origin);
    if (!this.isDuringRequest(origin)) this.background.admit(origin);
  }

  isDuringRequest({ atMs }: Origin): boolean {
    return this.requests.at(atMs).length > 0;
  }

  /** The connection is one of the circle's, or looks like one that it opened for a request of the run's. */
  vouches(circle: Circle, origin: Origin): boolean {
    if (circle.has(origin)) return true;
    return circle.resembles(origin) && !this.#residents.has(origin.connection) && this.isDuringRequest(origin);
  }

  /** Answers a question on which a judgement will rest. It is asked again later, so ask only when it matters. */
  relyOn(question: () => boolean): boolean {
    const answer = question();
    this.#answers.push([question, answer]);
    return answer;
  }

  outdated(): boolean {
    if (!this.#learnt && this.#answers.every(([question, answer]) => question() === answer)) return false;
    this.#learnt = false;
    this.#answers = [];
    return true;
  }
}
