/** An OTLP/HTTP receiver. Every OpenTelemetry SDK reads the same variables, so the app needs no change. */
import { createServer, type IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import type { SpanEvent } from "../../model/events.ts";
import { messageOf } from "../../support/errors.ts";
import { inflate, keepStart } from "../http-body.ts";
import { LOOPBACK, listenOnLoopback } from "../listen.ts";
import type { Observer, ObserverContext } from "../observer.ts";

const MAX_EXPORT_BYTES = 32 * 1024 * 1024;
const BATCH_DELAY_MS = 50;

async function receiveSpans(request: IncomingMessage, isJson: boolean): Promise<SpanEvent[]> {
  const kept = keepStart(request, MAX_EXPORT_BYTES);
  await finished(request);
  // An app that sets up metrics or logs in code sends them here too. Refusing them would fill its log with errors.
  if (/\/v1\/(?:metrics|logs)$/.test(request.url ?? "")) return [];
  const { bytes, totalBytes } = kept();
  if (totalBytes > MAX_EXPORT_BYTES) throw new Error("it is larger than 32 MB");
  const body = inflate(bytes, request);
  const { readSpans } = await import("./read-spans.ts");
  return readSpans(isJson ? JSON.parse(body.toString()) : (await import("./otlp-protobuf.ts")).decodeExport(body));
}

export async function observeTraces({ record, teardown }: ObserverContext): Promise<Observer> {
  let silence: string | undefined = "No span arrived. The app may not use OpenTelemetry's OTLP/HTTP exporter.";
  let gap: string | undefined;

  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const isJson = request.headers["content-type"]?.includes("json") ?? false;
    try {
      for (const span of await receiveSpans(request, isJson)) {
        silence = undefined;
        record(span);
      }
      response.writeHead(200, { "content-type": isJson ? "application/json" : "application/x-protobuf" });
      response.end(isJson ? "{}" : "");
    } catch (error) {
      // An export that broke off is a process being stopped, and says nothing about the format.
      if (request.complete) gap = `An export of spans could not be read: ${messageOf(error)}.`;
      response.writeHead(400, { "content-type": "text/plain" }).end(gap);
    }
  });
  const endpoint = `http://${LOOPBACK}:${await listenOnLoopback(server, teardown)}`;

  return {
    name: "spans",
    variables: (process) => ({
      OTEL_SERVICE_NAME: process,
      OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${endpoint}/v1/traces`,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
      OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: "http/protobuf",
      OTEL_TRACES_EXPORTER: "otlp",
      OTEL_TRACES_SAMPLER: "always_on",
      OTEL_METRICS_EXPORTER: "none",
      OTEL_LOGS_EXPORTER: "none",
      OTEL_BSP_SCHEDULE_DELAY: String(BATCH_DELAY_MS),
    }),
    blindSpot: () => gap ?? silence,
  };
}
