/** Most write requests may rightly store nothing. One that gives a new person's address, and is accepted, may not. */

export interface WriteRequest {
  url: string;
  /** The page that it was sent from. */
  referer: string | undefined;
  body: string;
  status: number | null;
  /** Where a redirect pointed. */
  location: string | undefined;
}

const CREATED = 201;
const SEE_ELSEWHERE = new Set([302, 303]);
/** Where a rejected form, a failed login, or a form that goes on in another step sends a person. */
const NOT_DONE = /error|fail|invalid|denied|log-?_?in|sign-?_?in|sign-?_?up|regist|step|verif|confirm|authorize/i;

export function wasAcceptedSignUp({ url, referer, body, status, location }: WriteRequest, email: string): boolean {
  const givesAddress = [email, encodeURIComponent(email)].some((form) => body.includes(form));
  if (!givesAddress) return false;
  if (status === CREATED) return true;
  if (!SEE_ELSEWHERE.has(status ?? 0) || location === undefined || !URL.canParse(location, url)) return false;

  const next = new URL(location, url);
  const forms = [url, referer ?? url].filter((form) => URL.canParse(form)).map((form) => new URL(form).pathname);
  return !forms.includes(next.pathname) && !NOT_DONE.test(next.pathname + next.search);
}
