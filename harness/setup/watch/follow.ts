/**
 * A watched journey has no script: it waits for the person's next turn, and then takes a step in its name. The click has
 * happened by then, so the step is dated back to it, and takes over the requests that were made since.
 */
import { setTimeout as sleep } from "node:timers/promises";
import type { JourneyRun } from "../../journey/journey-run.ts";
import { now } from "../../model/clock.ts";
import type { HistoryEvent } from "../../model/events.ts";
import { isWriteRequest } from "../../model/route.ts";
import type { Step } from "../../project/journey.ts";
import { Commentary } from "./commentary.ts";
import { showMail } from "./inbox.ts";
import type { Move, Turn } from "./moves.ts";
import { Person } from "./person.ts";
import { isSecretField } from "./stand-ins.ts";
import { titleOf } from "./titles.ts";

const POLL_MS = 25;
const LATE_WRITE_POLL_MS = 500;
/** A page may wait this long after a click before it sends anything. */
const CLICK_GRACE_MS = 150;
const QUIET_MS = 50;

export interface Following {
  /** Takes each turn as it is made. */
  turns: Turn[];
  /** Ends the watch, as closing the window does. */
  finish: AbortSignal;
  /** The first page is open, and the person may begin. */
  onReady(journeyRun: JourneyRun): void;
}

export async function followPerson(journeyRun: JourneyRun, step: Step, following: Following): Promise<Person> {
  const { rig, browserSession } = journeyRun;
  const person = await Person.follow(browserSession);
  const commentary = new Commentary(rig, journeyRun.start.checkpoint.journal);
  const stopListening = rig.events.listen((event) => {
    commentary.notice(event);
    react(journeyRun, person, event);
  });
  const isOver = (): boolean => following.finish.aborted || browserSession.page.isClosed();
  try {
    const url = new URL(rig.sandbox.appUrl).href;
    await person.lead(url, { type: "goto", at: now(), url });
    following.onReady(journeyRun);
    for (let moves = person.nextTurn(); moves; moves = await waitForTurn(person, commentary, isOver)) {
      const turn = turnOf(journeyRun, moves);
      following.turns.push(turn);
      await step(turn.title, async () => {
        await sleep(Math.max(0, turn.at + CLICK_GRACE_MS - now()));
        await person.waitForPage(rig.signal);
        await rig.quiet.settle(QUIET_MS);
        await commentary.tellTurn(following.turns.length, turn);
      });
      await dateBack(journeyRun, turn);
      rig.progress.say("Watching. Close the window, or press Ctrl-C, when you are done");
    }
    // Their window may be gone, so checks that read the page need one of their own.
    journeyRun.inspector.pageUrl = journeyRun.steps.at(-1)?.seen.url;
    return person;
  } finally {
    stopListening();
  }
}

function react({ browserSession }: JourneyRun, person: Person, event: HistoryEvent): void {
  if (event.kind === "request" && isWriteRequest(event)) person.noticeWrite(event.at);
  // The person may close the mail's tab, or never look at it.
  if (event.kind === "mail") showMail(browserSession.context, person, event).catch(() => {});
}

async function waitForTurn(person: Person, commentary: Commentary, isOver: () => boolean): Promise<Move[] | undefined> {
  let lookedAt = now();
  while (!person.hasTurn && !isOver()) {
    await sleep(POLL_MS);
    if (now() - lookedAt < LATE_WRITE_POLL_MS) continue;
    await commentary.tellLateWrites(() => !person.hasTurn);
    lookedAt = now();
  }
  return person.nextTurn();
}

function turnOf({ rig }: JourneyRun, moves: Move[]): Turn {
  for (const move of moves) if (move.type === "fill" && isSecretField(move.field)) rig.secrets.add(move.value);
  const last = moves.at(-1) as Move;
  return { title: titleOf(last, (text) => rig.secrets.redactText(text)), at: last.at, moves };
}

async function dateBack({ rig, steps }: JourneyRun, { at }: Turn): Promise<void> {
  const [step, previous] = [steps.at(-1), steps.at(-2)];
  if (!step) return;
  step.startedAt = at;
  step.gestured = true;
  if (!previous) return;
  previous.actedAt = Math.min(previous.actedAt, at);
  previous.endedAt = Math.min(previous.endedAt, at);
  step.calls.unshift(...takeOut(previous.calls, ({ event }) => event.at >= at));
  step.sends.unshift(...takeOut(previous.sends, ({ exchange }) => exchange.event.at >= at));
  if (step.calls.some(({ event }) => isWriteRequest(event))) await rig.sandbox.confirmDatabase();
}

/** Removes everything from the first match on. */
function takeOut<T>(items: T[], matches: (item: T) => boolean): T[] {
  const first = items.findIndex(matches);
  return first < 0 ? [] : items.splice(first);
}
