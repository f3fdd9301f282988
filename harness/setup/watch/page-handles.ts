/**
 * Runs inside the page, so it may use nothing from outside itself. A handle has to be made in the instant of the click,
 * before a navigation takes the element away, which is too soon to ask Playwright for one.
 */
import type { Handle } from "./moves.ts";

export function installHandles(key: string): void {
  const MAX_TEXT_LENGTH = 80;
  const ROLES: Record<string, string> = {
    button: "button, input:is([type=submit], [type=button], [type=reset], [type=image])",
    link: "a[href]",
    checkbox: "input[type=checkbox]",
    radio: "input[type=radio]",
    row: "tr",
    listitem: "li",
    article: "article",
    dialog: "dialog",
  };
  const tidy = (text?: string | null): string => (text ?? "").replace(/\s+/g, " ").trim();
  const holds = (text: string, part: string): boolean => text.toLowerCase().includes(part.toLowerCase());
  const all = (css: string, root: ParentNode = document): HTMLElement[] => [...root.querySelectorAll<HTMLElement>(css)];
  const isShown = (element: Element): boolean =>
    element.checkVisibility({ visibilityProperty: true }) && !element.closest("[aria-hidden=true]");

  function roleOf(element: Element): string | undefined {
    return element.getAttribute("role") ?? Object.entries(ROLES).find(([, css]) => element.matches(css))?.[0];
  }

  function contentOf(node: Node): string {
    if (!(node instanceof Element)) return node instanceof Text ? node.data : "";
    const { display } = getComputedStyle(node);
    if (display === "none" || node.matches("[aria-hidden=true], select, textarea")) return "";
    const own = node.getAttribute("aria-label") ?? node.getAttribute("alt");
    const text = own ?? [...node.childNodes].map(contentOf).join("");
    return display === "inline" && !node.matches("br") ? text : ` ${text} `;
  }

  function labelOf(element: Element): string {
    const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
    const named = ids.map((id) => document.getElementById(id)?.textContent ?? "").join(" ");
    const label = (element as HTMLInputElement).labels?.[0];
    return tidy(named) || tidy(element.getAttribute("aria-label")) || tidy(label && contentOf(label));
  }

  function nameOf(element: Element): string {
    const isButton = element instanceof HTMLInputElement && roleOf(element) === "button";
    const content = isButton ? element.alt || element.value : contentOf(element);
    return labelOf(element) || tidy(content) || tidy(element.getAttribute("title"));
  }

  function pathOf(element: Element): string {
    const { parentElement, localName } = element;
    if (!parentElement || localName === "body") return localName;
    if (/^[a-z][a-z_-]*$/i.test(element.id) && all(`#${element.id}`).length === 1) return `#${element.id}`;
    const siblings = [...parentElement.children].filter((sibling) => sibling.localName === localName);
    const place = siblings.length > 1 ? `:nth-of-type(${siblings.indexOf(element) + 1})` : "";
    return `${pathOf(parentElement)} > ${CSS.escape(localName)}${place}`;
  }

  interface Way extends Pick<Handle, "by" | "role"> {
    candidates(): Element[];
    textOf(element: Element): string;
  }

  /** The ways to an element, in the order that a reader would like them. */
  function waysTo(element: Element): Way[] {
    const role = roleOf(element);
    const byAttribute = (by: Handle["by"], name: string): Way => ({
      by,
      candidates: () => all(`[${name}]`),
      textOf: (other) => tidy(other.getAttribute(name)),
    });
    const withRole = (): Element[] =>
      all(`[role], ${ROLES[role ?? ""] ?? "[role]"}`).filter((other) => roleOf(other) === role);
    const byRole: Way[] = role
      ? [{ by: "role", role, candidates: () => withRole().filter(isShown), textOf: nameOf }]
      : [];
    const byLabel: Way = {
      by: "label",
      candidates: () => all("input, select, textarea, [aria-label], [aria-labelledby]"),
      textOf: labelOf,
    };
    const byText: Way = {
      by: "text",
      candidates: () => all("body :not(script, style)"),
      textOf: (other) => (other.childElementCount === 0 ? tidy(other.textContent) : ""),
    };
    const byTestId = byAttribute("test-id", "data-testid");
    const isField = (element.matches("input, select, textarea") && !role) || (element as HTMLElement).isContentEditable;
    return isField
      ? [byLabel, byAttribute("placeholder", "placeholder"), byTestId]
      : [...byRole, byLabel, byTestId, byText];
  }

  /** The nearest row or card that holds none of the element's twins, and that a text of its own tells from the rest. */
  function containerOf(element: Element, twins: Element[]): Handle["within"] {
    for (let box = element.parentElement; box; box = box.parentElement) {
      const container = box;
      if (twins.some((twin) => twin !== element && container.contains(twin))) return undefined;
      const role = roleOf(container);
      const className = [...container.classList].find((name) => /^[a-z-]+$/.test(name));
      const css = `${CSS.escape(container.localName)}${className ? `.${className}` : ""}`;
      const peers = role ? all("*").filter((other) => roleOf(other) === role) : all(css);
      const rivals = peers.filter((peer) => peer !== container && twins.some((twin) => peer.contains(twin)));
      const leaves = [...all("h1, h2, h3, h4, legend", container), ...all(":not(:has(*))", container)];
      const text = leaves
        .map((leaf) => tidy(leaf.textContent))
        .filter((text) => /\p{L}/u.test(text) && text.length <= MAX_TEXT_LENGTH)
        .find((text) => !rivals.some((rival) => holds(tidy(rival.textContent), text)));
      if (text) return { role, css, text };
    }
    return undefined;
  }

  function handleOf(element: Element): Handle {
    const fallback = pathOf(element);
    for (const { by, role, candidates, textOf } of waysTo(element)) {
      const whole = textOf(element);
      const text = whole.slice(0, MAX_TEXT_LENGTH);
      const alike = text ? candidates().filter((other) => holds(textOf(other), text)) : [];
      if (!alike.includes(element)) continue;
      const same = alike.filter((other) => textOf(other) === whole);
      const exact = text === whole && same.length < alike.length;
      const twins = exact ? same : alike;
      if (twins.length === 1) return { by, role, text, exact, fallback };
      const within = containerOf(element, twins);
      return { by, role, text, exact, fallback, ...(within ? { within } : { nth: twins.indexOf(element) }) };
    }
    const byName = `${CSS.escape(element.localName)}[name=${JSON.stringify(element.getAttribute("name") ?? "")}]`;
    return { by: "css", text: all(byName).length === 1 ? byName : fallback, fallback };
  }

  Reflect.set(window, key, handleOf);
}
