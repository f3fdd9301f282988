import { expect, onTestFinished, test } from "vitest";
import { BrowserSession } from "../../harness/journey/browser/browser-session.ts";
import { ControlsLog } from "../../harness/journey/browser/controls-log.ts";
import { launchTestBrowser } from "../support/browser.ts";
import { json, serve, trafficTo } from "./support.ts";

const PAGES = {
  "/form": `<form method=post><input name=other></form>
    <form method=post action=/app><input type=hidden name=price value=5>
    <label>Amount <input name=n type=number min=1 max=9 step=2 value=1></label>
    <label>Size <select name=size><option>S<option>L</select></label>
    <input type=radio name=r value=a checked><input type=radio name=r value=b aria-label=B>
    <input type=checkbox name=gift aria-label=Gift><button>Save</button></form>`,
  "/app": `<div><input id=note placeholder=Note maxlength=20><button>Send</button></div><script>
    note.value = "draft";
    document.querySelector("button").onclick = () => { const body = note.value; note.value = ""; fetch("/api", { method: "POST", body }); };
    </script>`,
};

test("a write carries the controls as the actor left them, with a form or without", async () => {
  const { origin, traffic } = await serve((request, _, response) =>
    response.setHeader("content-type", "text/html").end(PAGES[request.url]),
  );
  const browser = await launchTestBrowser();
  onTestFinished(() => browser.close());
  const browserSession = await BrowserSession.open({
    browser,
    traffic,
    context: { baseURL: origin },
    timeoutMs: 60_000,
  });
  const writes = [];
  browserSession.proxy.hooks = {
    beforeRequest: (exchange) => void (exchange.request.method === "POST" && writes.push(exchange)),
  };
  const { page } = browserSession;
  await page.goto("/form");
  await page.getByLabel("Amount").fill("3");
  await page.getByLabel("Size").selectOption("L");
  await page.getByLabel("B", { exact: true }).check();
  await page.getByLabel("Gift").check();
  await page.getByText("Save").click();
  await page.getByPlaceholder("Note").fill("hello");
  await Promise.all([page.waitForResponse("**/api"), page.getByText("Send").click()]);
  await browserSession.close();

  expect(writes.map(({ controls }) => controls)).toMatchObject([
    [
      { name: "price", value: "5", hidden: true, touched: false, near: true },
      {
        name: "n",
        label: "Amount",
        type: "number",
        loaded: "1",
        value: "3",
        touched: true,
        min: "1",
        max: "9",
        step: "2",
      },
      { name: "size", label: "Size", type: "select", loaded: "S", value: "L", options: ["S", "L"] },
      { name: "r", loaded: "a", value: "b", options: ["a", "b"] },
      { name: "gift", loaded: "", value: "on", touched: true },
      { name: "other", near: false },
    ],
    [{ label: "Note", loaded: "draft", value: "hello", touched: true, hidden: false, near: true, maxLength: 20 }],
  ]);
});

test("a report that its request overtook still reaches it, and a later one does not", () => {
  const log = new ControlsLog();
  const exchange = trafficTo().begin(json("/", {}, { referer: "http://app.test/" }));
  log.hear({ at: 0, controls: ["loaded"] }, 5_001);
  log.attachTo(exchange, 5_110);
  log.hear({ at: 100, controls: ["clicked"] }, 5_120);
  log.hear({ at: 130, controls: ["next page"] }, 5_135);
  expect(exchange.controls).toEqual(["clicked"]);
});
