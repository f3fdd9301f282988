/**
 * Actors are seeded and never collide: the same seed, actor group and place always give the same person. Their addresses are
 * under reserved names, so mail to them reaches nobody. The usual actors all look alike. Strangers, who prove a fix,
 * share no pattern with them, so code that singles out the usual ones does not cover strangers too.
 */
import { createHash, randomBytes } from "node:crypto";
import { faker } from "@faker-js/faker/locale/en";
import type { Actor } from "../project/journey.ts";

/** Every validator accepts it. */
const USUAL_DOMAIN = "example.com";
/** A group of actors that is named after another, such as its crowd, keeps its domain. */
const STRANGERS = /^strangers at (\S+) /;

/** New actor groups on every call, the least like the usual actors first. Some apps turn the first domains away. */
export function strangerGroups(): string[] {
  const word = (): string => lettersOf(randomBytes(7));
  return [`${word()}.test`, "example.org", USUAL_DOMAIN].map((domain) => `strangers at ${domain} ${word()}`);
}

export class Actors {
  /** The people whom a spec signed up when it was first played, and for which group. */
  firstOfSpec: { people: Actor[]; group: string } | undefined;
  readonly #made = new Map<string, Actor>();
  readonly #names = new Set<string>();
  readonly #identities = new Set<string>();

  /** A group of actors is one group of actors: the journey's, a rival's, one station's crowd. */
  get(seed: number, actorGroup: string, place: number): Actor {
    const key = `${seed}/${actorGroup}/${place}`;
    const actor = this.#made.get(key) ?? this.#make(key, STRANGERS.exec(actorGroup)?.[1]);
    this.#made.set(key, actor);
    return actor;
  }

  /** For an actor whom a spec made up. */
  know(identity: string): void {
    this.#identities.add(identity.toLowerCase());
  }

  /** Whether `text` is some actor's email, username or name. */
  isIdentity(text: string): boolean {
    return this.#identities.has(text.toLowerCase());
  }

  #make(key: string, strangersDomain: string | undefined): Actor {
    const digest = createHash("sha256").update(key).digest();
    faker.seed(digest.readUInt32BE(0));
    let name = randomName();
    while (this.#names.has(name)) name = randomName();
    this.#names.add(name);

    const actor = strangersDomain ? stranger(name, digest, strangersDomain) : usualActor(name, digest);
    for (const identity of [actor.name, actor.email, actor.username]) this.#identities.add(identity.toLowerCase());
    return actor;
  }
}

function usualActor(name: string, digest: Buffer): Actor {
  const [first = "", last = ""] = name.toLowerCase().split(" ");
  const tag = digest.toString("hex", 4, 8);
  return {
    name,
    email: `${first}.${last}.${tag}@${USUAL_DOMAIN}`,
    username: `${first.slice(0, 8)}${tag}`,
    password: `Gt7-${digest.toString("hex", 8, 16)}!`,
  };
}

function stranger(name: string, digest: Buffer, domain: string): Actor {
  const [, last = ""] = name.toLowerCase().split(" ");
  const tag = lettersOf(digest.subarray(4, 11));
  const secret = lettersOf(digest.subarray(11, 27));
  return {
    name,
    email: `${tag}${last}@${domain}`,
    username: `${tag}${last.slice(0, 2)}`,
    password: `${secret.slice(0, 9)}!${digest.readUInt8(27) % 100}-${secret.slice(9).toUpperCase()}`,
  };
}

/** Consonants, so that they spell no word that an app forbids. */
function lettersOf(bytes: Buffer): string {
  const letters = "bcdfghjklmnpqrstvwxz";
  return [...bytes].map((byte) => letters[byte % letters.length]).join("");
}

/** Letters only, so that no seed can break a journey's selector. */
function randomName(): string {
  return [faker.person.firstName(), faker.person.lastName()].map((part) => part.replace(/[^A-Za-z]/g, "")).join(" ");
}
