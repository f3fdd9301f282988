/**
 * The API key box. A key is filed under the origin that it was typed for, and goes to another only when the user says
 * so. One that is typed while there is no endpoint waits in this tab, and is filed where it is first sent.
 */
import { control, showOffer } from "./dom.ts";
import { recall, remember, rememberEntries } from "./storage.ts";

let waiting = recall("waiting-key", "", "sessionStorage");
/** The origin whose key was last in the box. */
let lastOrigin: string | undefined;

function keyFor(origin: string | undefined): string {
  return (origin && recall<Record<string, string>>("keys", {})[origin]) ?? "";
}

export function fileKey(origin: string | undefined): void {
  const key = control("api_key").value;
  waiting = origin ? "" : key;
  remember("waiting-key", waiting, "sessionStorage");
  if (origin) rememberEntries("keys", { [origin]: key });
  lastOrigin = origin;
  showOffer("api_key");
}

export function fileWaitingKey(origin: string | undefined): void {
  if (waiting) fileKey(origin);
}

export function showKey(origin: string | undefined): void {
  const box = control("api_key");
  box.value = waiting || keyFor(origin);
  if (box.value) lastOrigin = origin;
  const earlierKey = box.value ? "" : keyFor(lastOrigin);
  const accept = (): void => {
    box.value = earlierKey;
    fileKey(origin);
  };
  const offer = { text: `Your key is kept for ${lastOrigin}.`, choices: { "Use it here too": accept } };
  showOffer("api_key", earlierKey ? offer : undefined);
}
