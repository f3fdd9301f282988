/** These functions run inside the page, so they may use nothing from outside themselves. */
import type { Handle, PageNews } from "./moves.ts";

export const PAGE_KEYS = { news: "__gauntletNews", handleOf: "__gauntletHandleOf" };
type Keys = typeof PAGE_KEYS;

export function reportMoves(keys: Keys): void {
  const MAX_LINKS = 50;
  const TYPED =
    "textarea, input:not([type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=reset], [type=image])";
  const PRESSABLE =
    "button, a[href], summary, input, [role=button], [role=link], [role=tab], [role^=menuitem], [role=option], [role=checkbox], [role=switch]";
  const handleOf = (element: Element): Handle => Reflect.get(window, keys.handleOf)(element);
  const send = (news: PageNews): void => Reflect.get(window, keys.news)?.(news).catch(() => {});
  const listen = <Type extends keyof WindowEventMap>(
    type: Type,
    hear: (target: Element, event: WindowEventMap[Type]) => void,
  ): void => addEventListener(type, (event) => event.target instanceof Element && hear(event.target, event), true);
  /** Made at the first key, since typing may change the page, and making one for each key would slow a large page. */
  let typing: { element: Element; handle: Handle } | undefined;

  listen("input", (element, { isTrusted }) => {
    const isRichText = element instanceof HTMLElement && element.isContentEditable;
    if (!isTrusted && document.activeElement !== element) return;
    if (!element.matches(TYPED) && !isRichText) return;
    if (typing?.element !== element) typing = { element, handle: handleOf(element) };
    const { handle } = typing;
    const { type = "text", value = (element as HTMLElement).innerText } = element as HTMLInputElement;
    const names = ["name", "id", "autocomplete"].flatMap((name) => element.getAttribute(name) ?? []);
    const label = handle.by === "css" ? [] : [handle.text];
    send({ type: "fill", at: Date.now(), handle, value, field: { type, names: [...names, ...label] } });
  });

  listen("change", (element) => {
    const at = Date.now();
    if (element instanceof HTMLSelectElement && element.checkVisibility()) {
      send({
        type: "select",
        at,
        handle: handleOf(element),
        labels: [...element.selectedOptions].map(({ label }) => label),
      });
    } else if (element instanceof HTMLInputElement && element.files) {
      send({ type: "upload", at, handle: handleOf(element), files: [...element.files].map(({ name }) => name) });
    }
  });

  listen("keydown", (element, { key, isTrusted, isComposing }) => {
    if (key !== "Enter" || !isTrusted || isComposing || !element.matches(`input:is(${TYPED})`)) return;
    const button = (element as HTMLInputElement).form?.querySelector("button:not([type=button]), [type=submit]");
    const handle = typing?.element === element ? typing.handle : handleOf(element);
    send({ type: "enter", at: Date.now(), handle, submits: button ? handleOf(button).text : undefined });
  });

  listen("click", (target, { isTrusted, detail }) => {
    const at = Date.now();
    // Enter in a field makes up a click on the form's button.
    const isMadeUp = detail === 0 && document.activeElement?.matches(TYPED);
    if (!isTrusted || isMadeUp || target.closest(`${TYPED}, select, [type=file]`)) return;
    if (target instanceof HTMLElement && target.isContentEditable) return;
    typing = undefined;
    const pressable = target.closest(PRESSABLE);
    const box = pressable?.matches("[type=checkbox], [type=radio]") ? (pressable as HTMLInputElement) : undefined;
    const labelled = pressable ? undefined : target.closest("label")?.control;
    const canBePressed = ({ offsetWidth, offsetHeight }: HTMLElement): boolean => offsetWidth > 1 && offsetHeight > 1;
    if (box) {
      if (canBePressed(box)) send({ type: "check", at, handle: handleOf(box), checked: box.checked });
    } else if (labelled) {
      // A click on a label comes again on its box. Where the box is hidden behind a drawn one, the label is all there is.
      if (!labelled.matches("[type=file]") && !canBePressed(labelled))
        send({ type: "click", at, handle: handleOf(target) });
    } else if (!target.matches("html, body")) {
      send({ type: "click", at, handle: handleOf(pressable ?? target) });
    }
  });

  // The address bar and the toolbar give no event. They show as an arrival with no departure.
  if (window !== window.top) return;
  const { navigation } = window;
  navigation?.addEventListener("navigate", ({ navigationType, destination, userInitiated, downloadRequest }) => {
    if (navigationType !== "traverse" || !userInitiated) {
      if (!destination.sameDocument && downloadRequest === null) send({ type: "depart" });
    } else if (destination.sameDocument) {
      send({ type: destination.index < (navigation.currentEntry?.index ?? 0) ? "back" : "forward", at: Date.now() });
    }
  });
  // An address that they type may hold an id, and then the journey should take the link that leads there instead.
  addEventListener("beforeunload", () => {
    const links = [...document.querySelectorAll<HTMLAnchorElement>("a[href]")]
      .filter((link) => /\d/.test(`${link.pathname}${link.search}${link.hash}`) && link.checkVisibility())
      .slice(0, MAX_LINKS)
      .map((link) => ({ url: link.href, handle: handleOf(link) }));
    send({ type: "links", links });
  });
  const [timing] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const entry = navigation?.currentEntry?.index ?? 0;
  if (location.protocol.startsWith("http"))
    send({ type: "arrive", at: performance.timeOrigin, how: timing?.type ?? "navigate", entry });
}
