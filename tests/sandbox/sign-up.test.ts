import { expect, test } from "vitest";
import { wasAcceptedSignUp } from "../../harness/app/guard/sign-up.ts";

const FORM = {
  url: "http://app.test/users",
  referer: "http://app.test/join",
  body: "email=ada%40example.test",
  status: 303,
  location: "/welcome",
};

test.each([
  ["a redirect onwards", {}, true],
  ["201 to JSON", { status: 201, body: '{"email":"ada@example.test"}' }, true],
  ["a form without the address", { body: "cookies=yes" }, false],
  ["200, which may be a rejection", { status: 200 }, false],
  ["a rejection", { status: 422 }, false],
  ["a redirect back to the form", { location: "/join?taken" }, false],
  ["a failed login", { location: "/login?error=1" }, false],
  ["the first page of a longer form", { location: "/join/step-2" }, false],
])("%s", (_, request, accepted) => {
  expect(wasAcceptedSignUp({ ...FORM, ...request }, "ada@example.test")).toBe(accepted);
});
