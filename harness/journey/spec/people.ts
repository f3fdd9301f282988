/**
 * A journey is handed its actor, and a spec makes up its own. The actor of a spec is whoever it signs up: an address that
 * the database did not hold, sent in a write request. From then on they are treated like any actor, so a second actor
 * can go the same way under another name. A spec that only signs in has a fixed user, as a journey may.
 */

import pg from "pg";
import { isWriteRequest } from "../../model/route.ts";
import type { Actor } from "../../project/journey.ts";
import { type Exchange, isFromPage } from "../../record/http/exchange.ts";
import { controlOf } from "../../record/requests/classify.ts";
import { type Field, fieldsOf, mapFields } from "../../record/requests/fields.ts";
import { tokenHeadersOf } from "../../record/requests/headers.ts";
import { exchangesOf, type JourneyRun } from "../journey-run.ts";
import { markSenders } from "./senders.ts";

const ADDRESS = /^[^\s@]+@[^\s@]+\.[^\s@]+$/;
const LOGIN_FIELD = /^(user_?name|login|handle|nick_?name)$/i;
const NAME_FIELD = /^(full_?|display_?)?name$/i;
const IDENTITY_COLUMN = /mail|user_?name|login|handle|nick|identi|^user$/i;
const TEXT_TYPE = /^(text|character varying|citext)$/;

export class SpecPeople {
  readonly #journeyRun: JourneyRun;
  /** Gauntlet's own actor, who lends what the spec's lacks. */
  readonly #given: Actor;
  readonly #seen = new Set<string>();
  readonly #newcomers: Actor[] = [];

  constructor(journeyRun: JourneyRun) {
    this.#journeyRun = journeyRun;
    this.#given = journeyRun.actor;
  }

  /** Is told of each request before the app is. */
  async notice(exchange: Exchange): Promise<void> {
    if (!isWriteRequest(exchange.event)) return;
    this.#avoidEarlierPeople(exchange);
    const fields = fieldsOf(exchange.request).filter(({ place, value }) => place === "body" && value !== "");
    const sent = (isWanted: (field: Field) => boolean): string | undefined => fields.find(isWanted)?.value;
    const password = sent((field) => isPassword(field, exchange));
    const email = sent(({ value }) => ADDRESS.test(value));
    const username = sent(({ name, value }) => LOGIN_FIELD.test(name) && value !== email);
    const identity = email ?? username;
    // Once somebody is signed in, an address with no password is a friend's or a customer's.
    const mayBeSignUp = password !== undefined || !this.#hasWritten();
    if (identity === undefined || !mayBeSignUp || this.#seen.has(identity)) return;
    this.#seen.add(identity);
    if (await this.#isStored(identity)) return;

    const given = this.#given;
    const name = sent((field) => NAME_FIELD.test(field.name)) ?? given.name;
    const actor = {
      name,
      email: email ?? given.email,
      username: username ?? given.username,
      password: password ?? given.password,
    };
    this.#newcomers.push(actor);
    this.#journeyRun.rig.actors.know(identity);
    await this.#journeyRun.adopt([actor]);
  }

  /** Settles who the actor was, and which steps were not theirs. */
  conclude(): void {
    const journeyRun = this.#journeyRun;
    const rows = journeyRun.steps.flatMap(({ changes }) => changes.flatMap(({ rows }) => rows));
    const stored = new Set(
      rows.flatMap(({ after }) => Object.values(after ?? {}).map((value) => value?.toLowerCase())),
    );
    const people = this.#newcomers.filter(({ email, username }) =>
      [email, username].some((identity) => stored.has(identity.toLowerCase())),
    );
    journeyRun.actor = people[0] ?? journeyRun.actor;
    if (people.length > 0) journeyRun.rig.actors.firstOfSpec ??= { people, group: journeyRun.runOptions.actorGroup };
    markSenders(exchangesOf(journeyRun));

    // Beside a signed-in page, a request from nobody is a webhook, a cron trigger or a way to seed data.
    if (!exchangesOf(journeyRun).some((exchange) => isFromPage(exchange.request) && hasCredentials(exchange))) return;
    for (const step of journeyRun.steps) {
      const writes = step.sends.map(({ exchange }) => exchange).filter(({ event }) => isWriteRequest(event));
      if (writes.length > 0 && writes.every(isFromNobody)) step.options = { ...step.options, by: "world" };
    }
  }

  /** A spec that always signs up with one address could not be played by a second actor while the first is there. */
  #avoidEarlierPeople(exchange: Exchange): void {
    const { rig, runOptions } = this.#journeyRun;
    const first = rig.actors.firstOfSpec;
    if (!first || first.group === runOptions.actorGroup) return;
    const others = new Map(
      first.people.flatMap((person, place) => {
        const other = rig.actors.get(runOptions.seed, runOptions.actorGroup, place);
        return (["email", "username"] as const).map((key) => [person[key], other[key]] as const);
      }),
    );
    exchange.request = mapFields(exchange.request, ({ value }) => others.get(value));
  }

  #hasWritten(): boolean {
    return exchangesOf(this.#journeyRun).some(({ event, cookies }) => isWriteRequest(event) && cookies !== undefined);
  }

  /** In doubt it is, since the rows of a person who is taken for the actor would be the run's to remove. */
  async #isStored(identity: string): Promise<boolean> {
    const { rig } = this.#journeyRun;
    const lookups = [...rig.state.shapes().values()].flatMap(({ sqlName, columns }) =>
      columns
        .filter(({ name, type }) => TEXT_TYPE.test(type) && IDENTITY_COLUMN.test(name))
        .map(({ name }) => `select from ${sqlName} where lower(${pg.escapeIdentifier(name)}) = lower($1)`),
    );
    if (lookups.length === 0) return true;
    return rig.sandbox.pool.query(`${lookups.join(" union all ")} limit 1`, [identity]).then(
      ({ rows }) => rows.length > 0,
      () => true,
    );
  }
}

function isPassword(field: Field, { controls = [] }: Exchange): boolean {
  return controlOf(field, controls)?.type === "password" || /password/i.test(field.name);
}

function hasCredentials({ request }: Exchange): boolean {
  return request.headers.cookie !== undefined || tokenHeadersOf(request).some(({ name }) => name === "authorization");
}

function isFromNobody(exchange: Exchange): boolean {
  const signsIn =
    exchange.cookies !== undefined || fieldsOf(exchange.request).some((field) => isPassword(field, exchange));
  return !isFromPage(exchange.request) && !hasCredentials(exchange) && !signsIn;
}
