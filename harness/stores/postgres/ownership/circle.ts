/**
 * The connections that belong to one program. It starts from connections that are known to, and takes in every
 * connection that has sent the same statement as one of them. A person at psql, or a script, stays outside.
 */
import type { Origin } from "./writes.ts";

type Node = `connection ${number}` | `statement ${number}`;

export class Circle {
  readonly #members = new Set<Node>();
  readonly #neighbours = new Map<Node, Set<Node>>();
  readonly #clients = new Set<number>();

  isEmpty(): boolean {
    return this.#members.size === 0;
  }

  /** It connects as a member does: with the same role and name, from the same address. */
  resembles({ client }: Origin): boolean {
    return this.#clients.has(client);
  }

  has({ connection }: Origin): boolean {
    return this.#members.has(`connection ${connection}`);
  }

  observe({ connection, statements }: Origin): void {
    for (const statement of statements) {
      this.#connect(`connection ${connection}`, `statement ${statement}`);
      this.#connect(`statement ${statement}`, `connection ${connection}`);
    }
  }

  admit({ connection, client }: Origin): void {
    this.#clients.add(client);
    this.#spread(`connection ${connection}`);
  }

  #connect(from: Node, to: Node): void {
    this.#neighbours.set(from, (this.#neighbours.get(from) ?? new Set<Node>()).add(to));
    if (this.#members.has(from)) this.#spread(to);
  }

  #spread(start: Node): void {
    const queue = [start];
    for (const node of queue) {
      if (this.#members.has(node)) continue;
      this.#members.add(node);
      for (const neighbour of this.#neighbours.get(node) ?? []) queue.push(neighbour);
    }
  }
}
