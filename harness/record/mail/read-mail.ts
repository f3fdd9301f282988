/** A raw message, as a person would read it. */
import { decodeHTMLAttribute } from "entities";
import PostalMime from "postal-mime";
import type { MailEvent } from "../../model/events.ts";
import { clip } from "../../support/text/words.ts";
import { traceIdOf } from "../traces/traceparent.ts";

const MAX_BODY_LENGTH = 256 * 1024;
const HREF = /<a\s[^<>]*?(?<=\s)href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/gi;
/** Punctuation at the end belongs to the sentence. */
const BARE_LINK = /https?:\/\/[^\s<>"]*[^\s<>"'.,;:!?)\]]/gi;

function linksIn(html: string, text: string): string[] {
  const anchors = Array.from(html.matchAll(HREF), (href) => decodeHTMLAttribute(href[1] ?? href[2] ?? href[3] ?? ""));
  const links = [...anchors.map((link) => link.trim()), ...(text.match(BARE_LINK) ?? [])];
  return [...new Set(links)].filter((link) => /^https?:\/\//i.test(link));
}

/** The envelope's recipients count, because the headers leave out Bcc. */
export async function readMail(raw: Buffer, envelope: Pick<MailEvent, "at" | "from" | "to">): Promise<MailEvent> {
  const { from, subject = "", text = "", html = "", headers } = await PostalMime.parse(raw);
  const traceId = traceIdOf(headers.find(({ key }) => key === "traceparent")?.value);
  return {
    kind: "mail",
    ...envelope,
    from: from?.address || envelope.from,
    subject,
    text: clip(text, MAX_BODY_LENGTH),
    html: clip(html, MAX_BODY_LENGTH),
    links: linksIn(html, text),
    ...(traceId && { traceId }),
  };
}
