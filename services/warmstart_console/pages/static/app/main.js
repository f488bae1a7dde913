// The loop: find out what the key opens, load the page that the address names, draw, and repeat.

import * as experiments from "../experiments/page.js";
import * as questionnaires from "../funnel/page.js";
import * as health from "../health/page.js";
import { checkVitals } from "../health/vitals.js";
import * as models from "../models/page.js";
import { render } from "../parts/dom.js";
import * as trial from "../trial/page.js";
import { place, takeKey } from "./address.js";
import { ApiError, key } from "./api.js";
import { frame } from "./frame.js";
import { signInForm } from "./sign-in.js";
import { signals } from "./signals.js";

const ADMIN_PAGES = { experiments, questionnaires, models, health, try: trial };
const PRODUCER_PAGES = { try: trial };
const PAUSE_MS = 2000;

let admin = true;
let refused = false;
/** `{ name, data, failure }`. After a failure, the data is the last that did load. */
let shown = {};
let round = 0;
let timer;

const openPages = () => (admin ? ADMIN_PAGES : PRODUCER_PAGES);

function draw() {
  document.title = `${key.get() ? openPages()[shown.name].title : "Sign in"} · Warmstart`;
  render(
    document.body,
    key.get() ? frame(openPages(), shown, admin, signOut) : signInForm(refused, signIn),
  );
}

function turnToPage() {
  const { page } = place();
  const name = Object.hasOwn(openPages(), page) ? page : Object.keys(openPages())[0];
  if (name !== shown.name) {
    shown = { name };
    scrollTo(0, 0);
  }
  draw();
}

async function refresh() {
  clearTimeout(timer);
  const [own, began] = [++round, performance.now()];
  turnToPage();
  if (!key.get()) return;

  // Only the admin key opens the health route, so its reply also tells which key this is.
  const status = admin && (await checkVitals());
  if (own !== round) return;
  if (status === 401) return refuse();
  if (status === 403) admin = false;
  turnToPage();

  const loaded = await load(openPages()[shown.name]);
  if (own !== round) return;
  if (loaded.failure?.status === 401) return refuse();
  Object.assign(shown, loaded);
  // A page that is slow to load is loaded less often, so that watching stays cheap for the service.
  const pause = loaded.failure ? PAUSE_MS : PAUSE_MS + 2 * (performance.now() - began);
  timer = setTimeout(() => document.hidden || refresh(), pause);
  draw();
}

async function load(page) {
  try {
    return { data: await page.load(place().query, admin), failure: null };
  } catch (failure) {
    if (!(failure instanceof ApiError)) throw failure;
    return failure.status === 404 ? { data: undefined, failure } : { failure };
  }
}

function signIn(given) {
  key.set(given);
  [admin, refused, shown] = [true, false, {}];
  refresh();
}

function refuse() {
  key.drop();
  refused = true;
  draw();
  document.querySelector("input").focus();
}

/** Nothing of this visit stays for whoever signs in next. */
function signOut() {
  sessionStorage.clear();
  location.reload();
}

function followAddress() {
  const given = takeKey();
  if (given) signIn(given);
  else refresh();
}

signals.addEventListener("redraw", draw);
signals.addEventListener("refresh", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("hashchange", followAddress);
document.body.replaceChildren();
followAddress();
