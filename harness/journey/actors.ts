/** Actors are seeded and never collide: the same seed, troupe and place always give the same person. */
import { createHash } from "node:crypto";
import { faker } from "@faker-js/faker/locale/en";
import type { Actor } from "../project/journey.ts";

export class Actors {
  readonly #made = new Map<string, Actor>();
  readonly #names = new Set<string>();
  readonly #identities = new Set<string>();

  /** A troupe is one group of actors: the journey's, a rival's, one station's crowd. */
  get(seed: number, troupe: string, place: number): Actor {
    const key = `${seed}/${troupe}/${place}`;
    const actor = this.#made.get(key) ?? this.#make(key);
    this.#made.set(key, actor);
    return actor;
  }

  /** Whether `text` is some actor's email, username or name. */
  isIdentity(text: string): boolean {
    return this.#identities.has(text.toLowerCase());
  }

  #make(key: string): Actor {
    const digest = createHash("sha256").update(key).digest();
    faker.seed(digest.readUInt32BE(0));
    let name = randomName();
    while (this.#names.has(name)) name = randomName();
    this.#names.add(name);

    const [first = "", last = ""] = name.toLowerCase().split(" ");
    const tag = digest.toString("hex", 4, 8);
    const actor: Actor = {
      name,
      // example.com is reserved, so mail to it reaches nobody, and validators accept it.
      email: `${first}.${last}.${tag}@example.com`,
      username: `${first.slice(0, 8)}${tag}`,
      password: `Gt7-${digest.toString("hex", 8, 16)}!`,
    };
    for (const identity of [actor.name, actor.email, actor.username]) this.#identities.add(identity.toLowerCase());
    return actor;
  }
}

/** Letters only, so that no seed can break a journey's selector. */
function randomName(): string {
  return [faker.person.firstName(), faker.person.lastName()].map((part) => part.replace(/[^A-Za-z]/g, "")).join(" ");
}
