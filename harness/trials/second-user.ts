/** A journey that signs in as one fixed user makes every actor the same person, unless the target names a second user. */
import type { JourneyRun } from "../journey/journey-run.ts";
import { exchangesOf } from "../journey/journey-run.ts";
import type { Exchange } from "../record/http/exchange.ts";
import { controlOf } from "../record/requests/classify.ts";
import { fieldsOf } from "../record/requests/fields.ts";
import { cookiesOf } from "../record/requests/headers.ts";

export const PROVIDE_SECOND_USER =
  'The journey signs in as one fixed user. Give the target a `secondUser`: `{ signIn: { "ann@example.com": "bob@example.com" } }` ' +
  'for what is typed, or `{ storageState: "auth/bob.json" }` for a saved login.';

/** It never sends the actor's own password, and either types another or arrives signed in. */
export function hasFixedUser(journeyRun: JourneyRun): boolean {
  const exchanges = exchangesOf(journeyRun);
  const passwords = exchanges.flatMap(({ request, controls = [] }) =>
    fieldsOf(request).filter(
      (field) => controlOf(field, controls)?.type === "password" || /password/i.test(field.name),
    ),
  );
  if (passwords.some(({ value }) => value === journeyRun.actor.password)) return false;
  const [first] = exchanges;
  const arrivesSignedIn =
    journeyRun.rig.clients.hasSavedLogin || (first !== undefined && cookiesOf(first.request).length > 0);
  // A fixed password is no fixed user where it goes with the actor's own address.
  const isActors = exchanges.some(({ request }) => {
    const values = fieldsOf(request).map(({ value }) => value);
    return (
      passwords.some(({ value }) => values.includes(value)) &&
      values.some((value) => journeyRun.rig.actors.isIdentity(value))
    );
  });
  return !isActors && (arrivesSignedIn || passwords.some(({ value }) => value !== ""));
}

/** A `signIn` that names nothing which the journey types would leave the second actor the same user. */
export function lacksSecondUser(journeyRun: JourneyRun): boolean {
  const { signIn = {}, storageState } = journeyRun.rig.target.secondUser ?? {};
  const isReplaced = ({ request }: Exchange): boolean =>
    fieldsOf(request).some(({ value }) => Object.hasOwn(signIn, value));
  return storageState === undefined && !exchangesOf(journeyRun).some(isReplaced) && hasFixedUser(journeyRun);
}
