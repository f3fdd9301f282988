/** Mail that the sandbox caught reaches no real inbox, and its links are secrets, so it opens in a tab of the browser. */
import type { BrowserContext } from "playwright";
import { now } from "../../model/clock.ts";
import type { MailEvent } from "../../model/events.ts";
import type { Person } from "./person.ts";

/** Shows the mail. If the person follows one of its links, their own tab goes there. */
export async function showMail(context: BrowserContext, person: Person, mail: MailEvent): Promise<void> {
  const { subject, text, links } = mail;
  const tab = await context.newPage();
  const index = await tab.evaluate(letChooseLink, { subject, text, links });
  await tab.close();
  await person.lead(links[index] ?? "", { type: "mail-link", at: now(), subject, index });
}

/** Runs inside the tab. */
function letChooseLink({ subject, text, links }: Pick<MailEvent, "subject" | "text" | "links">): Promise<number> {
  const add = (tag: string, textContent: string): HTMLElement =>
    document.body.appendChild(Object.assign(document.createElement(tag), { textContent }));
  document.title = `Mail: ${subject}`;
  document.body.style.cssText = "font: 16px/1.5 system-ui; margin: 2rem; white-space: pre-wrap";
  add("h1", subject);
  add("p", text);
  return new Promise((resolve) => {
    for (const [index, link] of links.entries()) add("button", `Open ${link}`).onclick = () => resolve(index);
  });
}
