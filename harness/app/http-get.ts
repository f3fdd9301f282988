import http from "node:http";
import https from "node:https";
import { LIKE_A_BROWSER } from "../support/process/localhost.ts";

const TIMEOUT_MS = 30_000;

/** The status of one GET, once its head has arrived. It follows no redirect, and keeps no connection. */
export function statusOf(url: URL, signal: AbortSignal): Promise<number> {
  const client = url.protocol === "https:" ? https : http;
  // Only the status is read, so a development certificate will do, unless there is a password to protect.
  const options = {
    ...LIKE_A_BROWSER,
    agent: false,
    rejectUnauthorized: url.password !== "",
    timeout: TIMEOUT_MS,
    signal,
  };
  return new Promise((resolve, reject) => {
    const request = client.get(url, options, (response) => {
      resolve(response.statusCode ?? 0);
      response.destroy();
    });
    request.on("timeout", () => request.destroy(new Error(`no answer within ${TIMEOUT_MS / 1000} s`)));
    request.on("error", reject);
  });
}
