/** These functions run inside the page, so they may use nothing from outside themselves. */

/** `innerText` leaves out what web components show. */
export function readShownText(body: HTMLElement): string {
  const texts = [body.innerText];
  const roots: ParentNode[] = [body];
  for (const root of roots) {
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (!shadowRoot) continue;
      roots.push(shadowRoot);
      for (const node of shadowRoot.childNodes) {
        if (node instanceof Text) texts.push(node.data);
        else if (node instanceof HTMLElement && !node.matches("style, script")) texts.push(node.innerText);
      }
    }
  }
  return texts.join("\n");
}

/**
 * A selector for each element in view whose own text is part of a match. Playwright's `getByText` would not do: it
 * passes over an element as soon as one of its children matches too.
 */
export function selectHolders(body: HTMLElement, pattern: string): string[] {
  const parts: { node: Text; end: number }[] = [];
  let text = "";
  const read = (node: Node): void => {
    if (node instanceof Text) {
      text += node.data;
      parts.push({ node, end: text.length });
    } else if (node instanceof Element && !node.matches("style, script")) {
      for (const child of [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes]) read(child);
    }
  };
  read(body);

  const parentOf = ({ parentElement, parentNode }: Node): Element | null =>
    parentElement ?? (parentNode instanceof ShadowRoot ? parentNode.host : null);
  const isInView = ({ width, height, top, bottom }: DOMRect): boolean =>
    width > 0 && height > 0 && bottom > 0 && top < innerHeight;
  const holderOf = (node: Text): Element | null => {
    const control = node.parentElement?.closest("select, textarea");
    if (control) return control;
    const range = new Range();
    range.selectNode(node);
    let holder = isInView(range.getBoundingClientRect()) ? parentOf(node) : null;
    // With `display: contents`, an element has no box to paint over.
    while (holder && !isInView(holder.getBoundingClientRect())) holder = parentOf(holder);
    return holder;
  };
  const selectorOf = (element: Element): string => {
    const parent = parentOf(element);
    const place = [...(element.parentNode?.children ?? [])].indexOf(element) + 1;
    return parent ? `${selectorOf(parent)} > ${CSS.escape(element.localName)}:nth-child(${place})` : "html";
  };

  const holders = new Set<Element | null>();
  let next = 0;
  for (const { index, 0: match } of text.matchAll(new RegExp(pattern, "gi"))) {
    for (let part = parts[next]; part; part = parts[++next]) {
      if (part.end > index) holders.add(holderOf(part.node));
      if (part.end >= index + match.length) break;
    }
  }
  return [...holders].flatMap((holder) => (holder ? selectorOf(holder) : []));
}
