import { ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { afterEach, expect, test, vi } from "vitest";
import { observed, UNUSED_DATABASE } from "./observed.ts";

const CLICK = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7", traceFlags: 1 };

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["JSON", "none", JsonExporter],
  ["JSON", "gzip", JsonExporter],
  ["protobuf", "none", ProtobufExporter],
  ["protobuf", "gzip", ProtobufExporter],
])("the SDK's spans arrive as %s, compression %s", async (_format, compression, Exporter) => {
  const watch = await observed();
  expect(watch.source("spans")?.observed).toBe(false);
  const variables = {
    ...(await watch.instrument("app", UNUSED_DATABASE)),
    OTEL_EXPORTER_OTLP_COMPRESSION: compression,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);

  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ "service.name": "shop" }),
    spanProcessors: [new BatchSpanProcessor(new Exporter())],
  });
  const startTime = Date.now();
  const attributes = { route: "/pay", zero: 0, share: 0.5, cached: false, tags: ["a", "b"] };
  const span = provider
    .getTracer("test")
    .startSpan("pay", { attributes, startTime }, trace.setSpanContext(ROOT_CONTEXT, CLICK));
  span.recordException(new Error("declined"));
  span.setStatus({ code: SpanStatusCode.ERROR }).end(startTime + 25);
  await provider.shutdown();

  expect(watch.of("span")).toEqual([
    {
      kind: "span",
      at: expect.closeTo(startTime, 1),
      durationMs: expect.closeTo(25, 1),
      traceId: CLICK.traceId,
      spanId: span.spanContext().spanId,
      parentId: CLICK.spanId,
      service: "shop",
      name: "pay",
      attributes: { ...attributes, tags: '["a","b"]' },
      error: "declined",
    },
  ]);
  expect(watch.source("spans")?.observed).toBe(true);
});

test("metrics are dropped quietly, and a broken export is refused and owned up to", async () => {
  const watch = await observed();
  const { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint } = await watch.instrument("app", UNUSED_DATABASE);
  const post = async (path: string, type: string, body: string) =>
    (await fetch(endpoint + path, { method: "POST", headers: { "content-type": type }, body })).status;
  expect(await post("/v1/metrics", "application/json", "anything")).toBe(200);
  expect(await post("/v1/traces", "application/json", '{"resourceSpans":7}')).toBe(400);
  expect(await post("/v1/traces", "application/x-protobuf", "\n\x7f")).toBe(400);
  expect(watch.source("spans")).toMatchObject({
    observed: false,
    reason: expect.stringContaining("could not be read"),
  });
});
