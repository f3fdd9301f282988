/** An OTLP export, from JSON or protobuf, as span events. */
import { z } from "zod";
import type { SpanEvent } from "../../model/events.ts";
import { clip } from "../../support/text/words.ts";

const MAX_ATTRIBUTES = 64;
const MAX_TEXT_LENGTH = 2_000;
const NANOS_PER_MS = 1e6;
const ERROR_CODES: unknown[] = [2, "STATUS_CODE_ERROR"];

type Attributes = SpanEvent["attributes"];

const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const text = z.string().transform((value) => clip(value, MAX_TEXT_LENGTH));
const numeral = z.union([z.string(), z.number()]);
/** Ids are hex in JSON, and bytes in protobuf. */
const id = z.union([
  z
    .string()
    .regex(/^[\da-f]{0,32}$/i)
    .toLowerCase(),
  z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("hex")),
]);

const scalarFields = z.object({
  stringValue: text.optional(),
  boolValue: z.boolean().optional(),
  intValue: numeral.transform((value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value)).optional(),
  doubleValue: z
    .unknown()
    .transform((value) => (Number.isFinite(value) ? Number(value) : String(value)))
    .optional(),
});
const anyValue = scalarFields.extend({ arrayValue: z.object({ values: listOf(scalarFields) }).optional() });
const attributes = listOf(z.object({ key: text.default(""), value: anyValue.nullish() }));
const span = z.object({
  traceId: id,
  spanId: id,
  parentSpanId: id.nullish(),
  name: text.default(""),
  startTimeUnixNano: z.coerce.number(),
  endTimeUnixNano: z.coerce.number(),
  attributes,
  events: listOf(z.object({ attributes })),
  status: z.object({ code: numeral.optional(), message: text.optional() }).nullish(),
});
const traceExport = z.object({
  resourceSpans: listOf(
    z.object({ resource: z.object({ attributes }).nullish(), scopeSpans: listOf(z.object({ spans: listOf(span) })) }),
  ),
});

function plain(value: z.infer<typeof anyValue>): Attributes[string] {
  if (value.arrayValue) return clip(JSON.stringify(value.arrayValue.values.map(plain)), MAX_TEXT_LENGTH);
  return value.stringValue ?? value.boolValue ?? value.intValue ?? value.doubleValue ?? "";
}

function byKey(pairs: z.infer<typeof attributes>): Attributes {
  return Object.fromEntries(pairs.slice(0, MAX_ATTRIBUTES).map(({ key, value }) => [key, plain(value ?? {})]));
}

function toEvent(read: z.infer<typeof span>, service: string): SpanEvent {
  const event: SpanEvent = {
    kind: "span",
    at: read.startTimeUnixNano / NANOS_PER_MS,
    traceId: read.traceId,
    spanId: read.spanId,
    parentId: read.parentSpanId || null,
    service,
    name: read.name,
    durationMs: Math.max(0, read.endTimeUnixNano - read.startTimeUnixNano) / NANOS_PER_MS,
    attributes: byKey(read.attributes),
  };
  if (ERROR_CODES.includes(read.status?.code)) {
    const thrown = byKey(read.events.flatMap((happened) => happened.attributes))["exception.message"];
    event.error = read.status?.message || String(thrown ?? "error");
  }
  return event;
}

/** Throws when `payload` is no export of traces. */
export function readSpans(payload: unknown): SpanEvent[] {
  const parsed = traceExport.safeParse(payload);
  if (!parsed.success) throw new Error(`it is not OTLP at ${parsed.error.issues[0]?.path.join(".") || "its top"}`);
  return parsed.data.resourceSpans.flatMap(({ resource, scopeSpans }) => {
    const service = String(byKey(resource?.attributes ?? [])["service.name"] ?? "unknown");
    return scopeSpans.flatMap(({ spans }) => spans.map((read) => toEvent(read, service)));
  });
}
