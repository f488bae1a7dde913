// One visitor's way through the questionnaire, as a made-up user. It outlasts a reload.

import { call } from "../app/api.js";

const STORED = "warmstart.trial";

/** `opening` is `{ user, method }`. The stage and the recommendations are the latest replies. */
export const trial = { opening: JSON.parse(sessionStorage.getItem(STORED)) };

export async function begin(method) {
  const [random] = crypto.getRandomValues(new BigUint64Array(1));
  const opening = { user: `trial-${random.toString(36)}`, method };
  await advance(opening, []);
  sessionStorage.setItem(STORED, JSON.stringify(opening));
}

export const answer = (answers) => advance(trial.opening, answers);

export async function forget() {
  await call("DELETE", "users", { query: { user: trial.opening.user } });
  leave();
}

export function leave() {
  sessionStorage.removeItem(STORED);
  Object.assign(trial, { opening: null, stage: null, recommended: null });
}

async function advance(opening, answers) {
  const stage = await call("POST", "questionnaire", { body: { ...opening, answers } });
  const body = { user: opening.user, explain: true };
  const recommended = stage.done && (await call("POST", "recommendations", { body }));
  Object.assign(trial, { opening, stage, recommended });
}
