/** A sweep pays hundreds of times. No database restore can take back a real charge, so live keys are refused. */

import type { Target } from "../../project/target.ts";
import { Refusal } from "../../support/errors.ts";
import { type Variable, visibleVariables } from "./visible-variables.ts";

/** Stripe and Paystack, Razorpay, Paddle, Square, Braintree. */
const LIVE_KEY = /(?<![a-z0-9])([srp]k_live_\w|rzp_live_\w|pdl_live_\w|sq0(atp|csp)-\w|access_token\$production\$)/i;
/** Other providers' keys have no telling form of their own, so the variable's name must agree. */
const PROVIDER = /STRIPE|PAYPAL|BRAINTREE|ADYEN|MOLLIE|GOCARDLESS|SQUARE_|PADDLE|CHARGEBEE|RECURLY|PAYMENT/i;
const MODE = /(MODE|ENV|ENVIRONMENT)$/i;

export function isLivePaymentKey(name: string, value: string): boolean {
  if (LIVE_KEY.test(value)) return true;
  if (!PROVIDER.test(name)) return false;
  return /^live_[\w-]{12}/.test(value) || (MODE.test(name) && /^(live|production)$/i.test(value));
}

export function refuseLiveKeys(target: Target): void {
  const live = visibleVariables(target).filter(({ name, value }) => isLivePaymentKey(name, value));
  if (live.length === 0) return;
  const describe = ({ name, source }: Variable): string => `${name} (in ${source})`;
  throw new Refusal({
    seen: `The app would get a live payment key: ${live.map(describe).join(", ")}.`,
    why: "A sweep repeats payments at volume, and no restore can take back a real charge.",
    fix: "Put the provider's test key there instead, or remove the variable.",
  });
}
