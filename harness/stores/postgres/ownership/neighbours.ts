/**
 * An app that uses no transactions writes one request as several. Time is then the only tie between them, and time is
 * weak evidence: it names a counter's delta only where the amounts leave no choice, and otherwise raises a doubt.
 */
import { type Claim, type Claims, isOwn } from "./claims.ts";
import type { Hearing } from "./hearing.ts";
import { append } from "./kinship.ts";
import type { Knowledge } from "./knowledge.ts";
import { leadsToOthers } from "./parentage.ts";
import { movesOnlyCounters } from "./traits.ts";
import { changedColumns, type Origin, roughDelta, type Write } from "./writes.ts";

/** The writes of one request are taken to lie this close together. */
const NEAR_MS = 1_500;

interface Sighting {
  origin: Origin;
  write: Write;
  row: Claim | undefined;
}

export interface Settlement {
  /** Lone moves of a counter that were the run's, each with the row that explains it. */
  moves: Map<Write, Claim>;
  /** The run's rows that must stay, and why. */
  doubts: Map<Claim, string>;
}

export class Neighbours {
  /** By the counter's address: transactions that did nothing but move it, and new rows that point at it. */
  readonly #loneMoves = new Map<string, Sighting[]>();
  readonly #pointing = new Map<string, Sighting[]>();
  /** Tables whose counters the app moves in the same transaction as the rows that explain them. */
  readonly #transactional = new Set<string>();
  /** By address: rows just made by the app, that lead to nobody. */
  readonly #unowned = new Map<string, Sighting>();

  observe(hearing: Hearing): void {
    const { kinship, origin, writes } = hearing;
    for (const write of writes) {
      const lone = writes.length === 1 && !origin.byRun && !isOwn(hearing.rows.get(write));
      if (lone && movesOnlyCounters(hearing, write)) {
        const sighting = { origin, write, row: hearing.claim(write) };
        for (const address of kinship.addresses(write.table, write.after)) append(this.#loneMoves, address, sighting);
      } else if (write.before && hearing.caused.has(write) && !origin.byRun) this.#transactional.add(write.table);
      if (!write.before) this.#observeInsert(hearing, { origin, write, row: hearing.rows.get(write) });
    }
    for (const [address, { origin: made }] of this.#unowned) {
      if (origin.atMs - made.atMs < NEAR_MS) break;
      this.#unowned.delete(address);
    }
  }

  #observeInsert(hearing: Hearing, sighting: Sighting): void {
    const { kinship, claims } = hearing;
    const { write, row } = sighting;
    for (const { link, address } of kinship.pointers(write.table, write.after)) {
      if (kinship.counters(link.parent).length > 0) append(this.#pointing, address, sighting);
      const parent = this.#unowned.get(address);
      if (!parent || !isOwn(row)) continue;
      this.#unowned.delete(address);
      const claim = parent.row ?? claims.open(parent.write, "foreign");
      claim.doubt ??=
        "It was made just before a row of the run's pointed at it, but nothing proves that the run made it.";
    }
    if (isOwn(row) || kinship.holdsPeople(write.table) || leadsToOthers(hearing.parentage(write))) return;
    for (const address of kinship.addresses(write.table, write.after)) this.#unowned.set(address, sighting);
  }

  /** Decides, from all that has been seen, which lone moves were the run's. */
  settle(claims: Claims, knowledge: Knowledge): Settlement {
    const settlement: Settlement = { moves: new Map(), doubts: new Map() };
    for (const [address, allMoves] of this.#loneMoves) {
      const pointing = this.#pointing.get(address) ?? [];
      const ours = pointing.filter(({ row }) => isOwn(row));
      if (ours.length === 0 || this.#transactional.has(allMoves[0]?.write.table ?? "")) continue;
      const free = new Set(allMoves.filter(({ origin }) => knowledge.vouches(knowledge.server, origin)));
      const asked = ({ origin }: Sighting): boolean => knowledge.isDuringRequest(origin);
      for (const cause of ours) match(claims, cause, { free, asked, pointing }, settlement);
    }
    return settlement;
  }
}

function match(
  claims: Claims,
  cause: Sighting,
  { free, asked, pointing }: { free: Set<Sighting>; asked: (move: Sighting) => boolean; pointing: Sighting[] },
  settlement: Settlement,
): void {
  const distance = ({ origin }: Sighting): number => Math.abs(origin.atMs - cause.origin.atMs);
  const near = [...free].filter((move) => distance(move) < NEAR_MS).sort((a, b) => distance(a) - distance(b));
  if (near.length === 0 || !cause.row) return;

  const { kinship } = claims;
  const deltas = ({ write }: Sighting): number[] =>
    kinship.counters(write.table).map((name) => roughDelta(write, name));
  const amounts = kinship.amounts(cause.write.relation).map((name) => Math.abs(roughDelta(cause.write, name)));
  const fitting = (sizes: number[]): Sighting[] =>
    near.filter(asked).filter((move) => deltas(move).some((delta) => delta !== 0 && sizes.includes(Math.abs(delta))));
  const candidates = [fitting(amounts), fitting([1])].find((moves) => moves.length > 0) ?? [];
  const rivals = pointing.filter((rival) => !isOwn(rival.row) && distance(rival) < 2 * NEAR_MS);

  // Moves between the run's requests are other people's, if they have rows enough to explain them.
  if (!near.some(asked) && near.length <= rivals.length) return;

  const [move] = candidates;
  const oneDelta = new Set(candidates.map((candidate) => deltas(candidate).join())).size === 1;
  if (!move || !oneDelta || rivals.some(({ write }) => write.table !== cause.write.table)) {
    const counter = near.map(({ write }) => `${write.table}.${changedColumns(write)[0]}`)[0];
    settlement.doubts.set(cause.row, `${counter} moved in another transaction, and the run's share cannot be told.`);
    return;
  }
  free.delete(move);
  settlement.moves.set(move.write, cause.row);
}
