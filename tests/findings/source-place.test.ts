import fc from "fast-check";
import { expect, test } from "vitest";
import { findSourcePlaces } from "../../harness/findings/source-place.ts";
import { makeProject } from "../support/project.ts";

const { root } = makeProject({
  "src/orders.js": `app.get("/orders/:id/refund", show);
app.post("/orders/:orderId/refund", async () => {
  await sql\`update orders set note = \${note}\`;
  await db.query(\`UPDATE "orders"
    SET total = total - $1 WHERE id = $2\`);
});`,
  "src/notes.js": `router.post("/notes/:id/drop", async () => {
  await q("delete from alerts where about = 'Note' and about_id = $1");
  await q("delete from alerts where about = 'Reply' and about_id in (select id from replies)");
  await q("delete from alerts where about = 'Reply' and about_id = $1");
  return redirect("/notes", "Post deleted");
});
api.post(\`/notes/\${id}/drop\`);`,
  "src/open.js": 'const OPEN = ["POST /notes/:id/drop"];',
  "config/routes.rb": '  post "/pins/:id", to: "pins#move"\n  match "/tags", via: :put',
  "main/java/Api.java": '@PostMapping("/tills/{id}")\n@RequestMapping(value = "/tills", method = RequestMethod.PUT)',
  "shop/views.py": '\n@app.route("/carts/<int:id>", methods=["DELETE"])\n',
  "app/api/teams/[team]/route.ts": "",
  "main/java/Till.java": "",
  "index.js": "",
  "seed.sql": "update orders set total = total - 1 where id = 1",
  "src/everywhere.js": "select id from users;\n".repeat(9),
  "tests/orders.js": "update orders set total = total - 1 where id = 1",
  "journeys/buy.ts": 'request.post("/orders/:id/refund")',
});

const places = (clues: object) =>
  findSourcePlaces(root, { statements: [], routes: [], spans: [], logs: [], ...clues }).map(
    ({ file, line, foundBy }) => `${file}:${line} ${foundBy}`,
  );

test.each([
  [{ statements: ["select 1 /*file='%2Fsrv%2Fshop%2Fviews.py%3A7'*/"] }, "shop/views.py:7 sql-comment"],
  [
    { statements: ["select 1 /*file='shop/views.py',line='8'*/"], routes: ["DELETE /carts/:id"] },
    "shop/views.py:8 sql-comment",
  ],
  [
    { spans: [{ attributes: { "code.file.path": "/app/src/orders.js", "code.line.number": 3 } }] },
    "src/orders.js:3 span",
  ],
  [
    { logs: ["at q (/app/node_modules/pg/index.js:9:1)\nat async file:///app/src/orders.js:4:3"] },
    "src/orders.js:4 stack-trace",
  ],
  [{ logs: ['File "/srv/shop/views.py", line 2, in cart'] }, "shop/views.py:2 stack-trace"],
  [{ logs: ["at shop.Till.pay(Till.java:31)"] }, "main/java/Till.java:31 stack-trace"],
  [{ statements: ["update orders set total = total - $1 where id = $2"] }, "src/orders.js:4 statement-search"],
  [{ routes: ["POST /orders/:id/refund"] }, "src/orders.js:2 route-search"],
  [{ statements: ["delete from alerts where about = 'Note' and about_id = $1"] }, "src/notes.js:2 statement-search"],
  [{ statements: ["delete from alerts where about = 'Reply' and about_id = $1"] }, "src/notes.js:4 statement-search"],
  [{ routes: ["POST /pins/:id"] }, "config/routes.rb:1 route-search"],
  [{ routes: ["PUT /tags"] }, "config/routes.rb:2 route-search"],
  [{ routes: ["POST /tills/:id"] }, "main/java/Api.java:1 route-search"],
  [{ routes: ["PUT /tills"] }, "main/java/Api.java:2 route-search"],
  [{ routes: ["DELETE /carts/:id"] }, "shop/views.py:2 route-search"],
  [{ routes: ["PUT /api/teams/:id"] }, "app/api/teams/[team]/route.ts:1 route-search"],
])("%j points at %s", (clues, place) => {
  expect(places(clues)).toEqual([place]);
});

test("a route is where it is declared, and not in a link, a sentence or a list elsewhere", () => {
  const statements = ["delete from alerts where about = 'Note' and about_id = $1"];
  expect(places({ statements, routes: ["POST /notes/:id/drop", "POST /notes"] })).toEqual([
    "src/notes.js:2 statement-search",
    "src/notes.js:1 route-search",
  ]);
});

test("what is nowhere, everywhere or outside the project points at nothing", () => {
  const statements = ["delete from carts", "select id from users"];
  expect(places({ statements, routes: ["POST /carts"], logs: ["at /usr/lib/other.js:3"] })).toEqual([]);
});

test("no text makes the search throw", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab /\\*'\"(:[$%2.1\n") });
  const property = fc.property(text, text, (a, b) => {
    expect(places({ statements: [a], routes: [`POST /zz${b}`, `${b}`.replace(/^/, "NONE")], logs: [a + b] })).toEqual(
      [],
    );
  });
  fc.assert(property, { seed: 1 });
});
