/** Calls to the server, with its token when it has one. */
import type { Frame } from "../../server/api.ts";
import { byId, control } from "./dom.ts";
import { recall, remember } from "./storage.ts";

let token = recall("token", "");

export function watchToken(onUnlock: () => void): void {
  const take = (given: string): void => {
    token = given.trim();
    remember("token", token);
  };
  // The link that the server prints carries the token in its fragment, which is never sent anywhere.
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) {
    take(linked);
    history.replaceState(null, "", location.pathname);
  }
  byId("unlock").addEventListener("submit", (event) => {
    event.preventDefault();
    take(control("token").value);
    onUnlock();
  });
}

async function request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      "content-type": "application/json",
      "gauntlet-client": "page",
      ...(token && { authorization: `Bearer ${token}` }),
    },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("The page cannot reach its server.\nFix: Start `gauntlet serve` again. What you typed is kept.");
  });
  byId("unlock").hidden = response.status !== 401;
  if (response.status === 401) throw new Error("Enter the token that `gauntlet serve` printed when it started.");
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function requestJson<Answer>(path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
  return (await request(path, body, signal)).json();
}

export async function* requestFrames(body: object, signal: AbortSignal): AsyncGenerator<Frame> {
  const response = await request("generate", { ...body, stream: true }, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read?.value !== undefined; read = await reader?.read()) {
    const frames = (unfinished + read.value).split("\n\n");
    unfinished = frames.pop() ?? "";
    for (const frame of frames) yield JSON.parse(frame.slice("data:".length));
  }
}
